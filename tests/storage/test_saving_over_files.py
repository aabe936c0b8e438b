"""Saving acts as ``open(path, "wb")`` would, but a failure leaves the old file whole."""

import os
import resource
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import bagblend as bb

NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


@contextmanager
def as_ordinary_user():
    """Root may write to anything."""
    before = os.geteuid()
    os.seteuid(before or NOBODY)
    try:
        yield
    finally:
        os.seteuid(before)


@contextmanager
def room_for(n_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def shared_file():
    """A file that anyone may write, in a folder that anyone may write in."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.bag"
        path.write_bytes(b"old")
        path.chmod(0o666)
        path.parent.chmod(0o777)
        yield path


def test_file_errors_are_the_usual_ones(bag, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        bb.load(tmp_path / "absent.bag")
    with pytest.raises(FileNotFoundError, match="absent"):
        bag.save(tmp_path / "absent" / "model.bag")
    with pytest.raises(IsADirectoryError):
        bag.save(tmp_path)


def test_a_failed_save_leaves_the_old_file_whole(bag, path):
    before = path.read_bytes()
    with room_for(100), pytest.raises(OSError, match="too large"):
        bag.save(path)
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


def test_a_dangling_link_gets_its_file(bag, tmp_path):
    (tmp_path / "latest").symlink_to("newest")
    (tmp_path / "newest").symlink_to("model.bag")
    bag.save(tmp_path / "latest")
    assert [path.is_symlink() for path in sorted(tmp_path.iterdir())] == [True, False, True]
    assert len(bb.load(tmp_path / "model.bag")) == 3


def test_a_loop_of_links_is_an_error(bag, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="levels of symbolic links"):
        bag.save(tmp_path / "loop")


def test_a_read_only_file_is_not_replaced(bag, shared_file):
    shared_file.chmod(0o444)
    with as_ordinary_user(), pytest.raises(PermissionError):
        bag.save(shared_file)
    assert shared_file.read_bytes() == b"old"


@needs_root
def test_root_leaves_a_file_its_owner(bag, path):
    os.chown(path, NOBODY, NOBODY)
    bag.save(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (NOBODY, NOBODY)


@pytest.mark.parametrize("folder_mode", [0o777, 0o555])
@pytest.mark.parametrize("old", [b"old", b"long" * 9999], ids=["short", "long"])
def test_a_writable_file_is_saved_whoever_owns_it_or_its_folder(bag, shared_file, folder_mode, old):
    shared_file.write_bytes(old)
    owner = shared_file.stat().st_uid
    shared_file.parent.chmod(folder_mode)
    with as_ordinary_user():
        bag.save(shared_file)
    assert len(bb.load(shared_file)) == 3
    assert [path.stat().st_uid for path in shared_file.parent.iterdir()] == [owner]


def test_a_full_disk_leaves_a_file_whole_that_must_be_overwritten(bag, shared_file):
    shared_file.parent.chmod(0o555)
    with as_ordinary_user(), room_for(100), pytest.raises(OSError, match="too large"):
        bag.save(shared_file)
    assert shared_file.read_bytes() == b"old"
