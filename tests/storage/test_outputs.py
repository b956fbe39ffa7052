import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from qanet_tf.config.errors import UserError
from qanet_tf.storage.outputs import atomic, check_output, write_json

WRITE = (
    "import sys; from pathlib import Path; from qanet_tf.storage.outputs import *; "
    "check_output(path := Path(sys.argv[1])); write_json(path, 1)"
)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize(("redirect", "kept"), [(">>", "earlier\n"), (">", "")])
@pytest.mark.parametrize("output", ["/dev/stdout", "/dev/stderr", "/dev/fd/3", "link"])
def test_a_descriptor_is_written_where_it_stands(tmp_path, output, redirect, kept):
    (log := tmp_path / "log").write_text("earlier\n")
    (tmp_path / "link").symlink_to("/dev/stdout")
    script = f'{{ echo before; "$0" -c "$1" "$2"; echo after; }} {redirect} "$3" 2>&1 3>&1'
    subprocess.run(["sh", "-c", script, sys.executable, WRITE, tmp_path / output, log], check=True)
    assert log.read_text() == f"{kept}before\n1\nafter\n"


def test_a_descriptor_that_cannot_be_written_is_refused_and_its_file_is_left_alone(tmp_path):
    (path := tmp_path / "input").write_text("mine")
    with path.open() as file, pytest.raises(UserError, match="not open for writing"):
        check_output(Path(f"/dev/fd/{file.fileno()}"))
    assert path.read_text() == "mine"


def test_a_named_pipe_gets_the_output_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_json(pipe, 1)
        assert reader.read() == "1\n"
    assert pipe.is_fifo()


@pytest.mark.parametrize("before", [0o600, 0o664, 0o440])
def test_a_replaced_file_keeps_its_mode_and_is_private_until_then(tmp_path, before):
    (path := tmp_path / "out").write_text("old")
    path.chmod(before)
    os.utime(path, (1, 1))
    with atomic(path) as partial:
        partial.write_text("new")
        assert mode(partial.parent) == 0o700
    assert (path.read_text(), mode(path)) == ("new", before)
    assert path.stat().st_mtime > 1
    assert list(tmp_path.iterdir()) == [path]


def test_a_replaced_folder_keeps_its_mode_and_a_new_output_follows_the_umask(tmp_path):
    (folder := tmp_path / "run").mkdir(0o700)
    with atomic(folder) as partial:
        partial.mkdir()
        write_json(partial / "run.json", 1)
    assert (mode(folder), mode(folder / "run.json")) == (0o700, 0o644)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's file")
@pytest.mark.parametrize(("may_set", "expected"), [(True, (1234, 5678, 0o640)), (False, (0, os.getegid(), 0o600))])
def test_a_groups_rights_never_pass_to_another_group(tmp_path, monkeypatch, may_set, expected):
    def refuse(*_):
        raise PermissionError

    (path := tmp_path / "out").touch(0o640)
    os.chown(path, 1234, 5678)
    if not may_set:
        monkeypatch.setattr(os, "chown", refuse)
    write_json(path, 1)
    assert (path.stat().st_uid, path.stat().st_gid, mode(path)) == expected


def test_a_link_to_a_file_stays_a_link(tmp_path):
    (link := tmp_path / "latest").symlink_to("out")
    write_json(link, 1)
    assert (link.is_symlink(), (tmp_path / "out").read_text()) == (True, "1\n")


def test_a_failed_write_leaves_the_old_file_and_names_it(tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(OSError, match=f"No space left on device: '{path}'"), atomic(path) as partial:
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
