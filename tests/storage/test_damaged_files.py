"""The model file's frame and sections."""

import os
import struct
import zlib

import pytest

import bagblend as bb

HEADER = struct.Struct("<8sIIQ")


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


def with_section(path, tag):
    """Put a section of four bytes after the first."""
    payload = path.read_bytes()[HEADER.size :]
    end = 12 + int.from_bytes(payload[4:12], "little")
    payload = payload[:end] + tag + struct.pack("<QI", 4, 0) + payload[end:]
    path.write_bytes(HEADER.pack(b"BAGBLEND", 2, zlib.crc32(payload), len(payload)) + payload)
    return path


def test_a_later_release_can_add_a_section_that_this_one_skips(path):
    assert len(bb.load(with_section(path, b"next"))) == 3


def test_a_section_that_predictions_need_is_never_skipped(path):
    with pytest.raises(ValueError, match="Upgrade"):
        bb.load(with_section(path, b"NEXT"))
