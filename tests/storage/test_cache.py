import hashlib
import os
import time

import pooch
import pytest

from qanet_tf.storage import cache


@pytest.fixture
def large(tmp_path, monkeypatch):
    monkeypatch.setenv("QANET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "SMALL_FILE", 2)
    (tmp_path / "large").write_bytes(b"first")
    return tmp_path / "large"


def test_the_cache_is_the_users_unless_the_environment_names_one(tmp_path, monkeypatch):
    monkeypatch.setenv("QANET_CACHE", str(tmp_path))
    assert cache.cache_dir() == tmp_path
    monkeypatch.delenv("QANET_CACHE")
    assert cache.cache_dir() == pooch.os_cache("qanet-tf")


def test_a_small_file_leaves_nothing_in_the_cache(large):
    large.write_bytes(b"a")
    assert cache.digest(large) == hashlib.sha256(b"a").hexdigest()
    assert not cache.cache_dir().exists()


def test_a_large_file_is_read_once(large, monkeypatch):
    cache.digest(large)
    monkeypatch.delattr(hashlib, "file_digest")
    assert cache.digest(large) == hashlib.sha256(b"first").hexdigest()


def test_an_edit_that_keeps_size_and_modification_time_is_seen(large):
    cache.digest(large)
    before = large.stat()
    while large.stat().st_ctime_ns == before.st_ctime_ns:  # the file system's clock moves in ticks
        time.sleep(0.01)
        large.write_bytes(b"other")
        os.utime(large, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cache.digest(large) == hashlib.sha256(b"other").hexdigest()


@pytest.mark.parametrize("junk", [b"", b"[]", b"{}", b"\xff"])
def test_a_damaged_note_is_ignored(large, junk):
    expected = cache.digest(large)
    (note,) = cache.cache_dir().rglob("*.json")
    note.write_bytes(junk)
    assert cache.digest(large) == expected


def test_a_cache_that_cannot_be_written_is_no_error(large):
    cache.cache_dir().touch()
    assert cache.digest(large) == hashlib.sha256(b"first").hexdigest()
