"""The model file's frame, and what a failed save leaves behind."""

import os
import resource
import struct
import zlib

import numpy as np
import pytest

import bagblend as bb

HEADER = struct.Struct("<8sIIQ")


@pytest.fixture
def bag():
    X = np.arange(12.0).reshape(-1, 1)
    return bb.BaggingClassifier(n_estimators=3, random_state=0).fit(X, X[:, 0] > 5)


@pytest.fixture
def path(bag, tmp_path):
    bag.save(tmp_path / "model.bag")
    return tmp_path / "model.bag"


def test_the_header_is_as_documented(path):
    whole = path.read_bytes()
    payload = whole[HEADER.size :]
    assert HEADER.unpack_from(whole) == (b"BAGBLEND", 2, zlib.crc32(payload), len(payload))


def test_any_altered_byte_is_noticed(path):
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
        with pytest.raises(ValueError, match="model file"):
            bb.load(path)


def test_any_truncation_is_noticed(path):
    for size in reversed(range(path.stat().st_size)):
        os.truncate(path, size)
        with pytest.raises(ValueError, match=r"truncated|ends early"):
            bb.load(path)


def test_a_newer_file_asks_for_an_upgrade(path):
    whole = path.read_bytes()
    path.write_bytes(whole[:8] + struct.pack("<I", 3) + whole[12:])
    with pytest.raises(ValueError, match=r"version 3.*Upgrade"):
        bb.load(path)


def test_file_errors_are_the_usual_ones(bag, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        bb.load(tmp_path / "absent.bag")
    with pytest.raises(FileNotFoundError, match="absent"):
        bag.save(tmp_path / "absent" / "model.bag")
    with pytest.raises(IsADirectoryError):
        bag.save(tmp_path)


def test_a_failed_save_leaves_the_old_file_whole(bag, path):
    before = path.read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            bag.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_saving_keeps_permissions_and_links(bag, path):
    path.write_bytes(b"old")
    path.chmod(0o600)
    link = path.with_name("latest.bag")
    link.symlink_to(path)
    bag.save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert len(bb.load(path)) == 3
