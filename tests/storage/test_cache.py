import hashlib
import os
import subprocess
import sys
import time

import numpy as np
import pooch
import pytest

from qanet_tf.data.prepared import Prepared, Sources
from qanet_tf.runs.graph_file import save_graph
from qanet_tf.storage import cache
from tests.support import job_of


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


@pytest.fixture
def add(tmp_path, monkeypatch):
    """Adds an entry of 1,000 bytes, last used at that time, to a cache with room for two."""
    monkeypatch.setenv("QANET_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    monkeypatch.setattr(cache, "_in_use", {})

    def add_entry(used, name=None, file="prepared.json"):
        folder = tmp_path / "prepared" / (name or f"{used:024x}")
        folder.mkdir(parents=True)
        (folder / file).write_bytes(bytes(1000))
        os.utime(folder, (used, used))
        return folder

    return add_entry


def test_the_least_recently_used_entries_go(add, tmp_path):
    (graph := tmp_path / "graphs" / f"{'a' * 32}.npz").parent.mkdir()
    save_graph(graph, graph.stem, b"graph")
    os.utime(graph, (2, 2))
    entries = [add(1), graph, add(3), add(4)]
    cache.cache_entry("prepared", entries[0].name)
    cache.cache_entry("prepared", "another")
    cache.trim_cache()
    assert [entry.exists() for entry in entries] == [True, False, False, True]


def test_an_entry_stays_while_another_program_uses_it(add, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 0)
    used, idle = add(1), add(2)
    program = (
        f"from qanet_tf.storage.cache import *; print(cache_entry('prepared', '{used.name}'), flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        cache.trim_cache()
        assert (used.exists(), idle.exists()) == (True, False)
        other.communicate(b"\n")
    cache.trim_cache()
    assert not used.exists()


def test_the_users_own_files_stay(add, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 0)
    mine = add(1, "from-qanet-prepare")
    add(2, file="notes.txt")
    add(3, ".partial-draft")
    (tmp_path / "prepared" / ("b" * 24)).symlink_to(mine)
    for folder in "graphs", "downloads":
        (tmp_path / folder).mkdir()
        np.savez(tmp_path / folder / f"{'c' * 32}.npz", edges=np.zeros(3))
        (tmp_path / folder / f"{'d' * 32}.npz").write_text("no archive")
    before = set(tmp_path.rglob("*"))
    cache.trim_cache()
    assert set(tmp_path.rglob("*")) == before


def test_what_a_killed_command_left_goes_after_a_day(add):
    old, fresh = add(1, ".partial-old", "a" * 24), add(int(time.time()), ".partial-new", "a" * 24)
    cache.trim_cache()
    assert (old.exists(), fresh.exists()) == (False, True)


def test_preparing_data_trims_the_cache_and_keeps_its_own_entry(add, sample, tmp_path):
    old = add(1)
    Prepared.cached(Sources.find(job_of(f"--train_file={sample}/dev.json", "--vectors=none").data))
    [kept] = (tmp_path / "prepared").iterdir()
    assert kept != old
    assert cache._is_ours(kept)
