"""A file is written whole or not at all."""

import os
import sys

import pytest

from mockrun.whole_file import write_whole

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs modes, links and named pipes")


def test_an_interrupt_leaves_the_old_file_and_no_draft(tmp_path):
    def blocks():
        yield b"half"
        raise KeyboardInterrupt

    (tmp_path / "file").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        write_whole(str(tmp_path / "file"), blocks())
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}


def test_only_the_first_gets_a_name_that_may_not_be_replaced(tmp_path):
    path = tmp_path / "new" / "file"

    def overtaken():
        write_whole(str(path), b"first", replace=False)
        yield b"second"

    with pytest.raises(FileExistsError):
        write_whole(str(path), overtaken(), replace=False)
    assert {each.name: each.read_bytes() for each in path.parent.iterdir()} == {"file": b"first"}


@posix
def test_a_link_is_followed_and_the_mode_is_kept(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_bytes(b"old")
    file.chmod(0o640)
    link.symlink_to("file")
    write_whole(str(link), b"new")
    assert link.is_symlink()
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o640)


@posix
def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="Not an ordinary file"):
        write_whole(str(tmp_path / "pipe"), b"new")
    assert (tmp_path / "pipe").is_fifo()
