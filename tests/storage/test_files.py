import ntpath
import os

import pytest
from apache_beam.io.filesystem import FileMetadata
from apache_beam.io.localfilesystem import LocalFileSystem

from imgsum import UsageError
from imgsum.storage import files


def bare(path):
    return path.removeprefix("other://")


class Other(LocalFileSystem):
    """A Beam file system that imgsum has no client for, such as Azure's."""

    @classmethod
    def scheme(cls):
        return "other"

    def has_dirs(self):
        return False

    def exists(self, path):
        return os.path.isfile(bare(path))

    def _list(self, prefix):
        paths = (f"other://{top[2:]}/{name}" for top, _, names in os.walk(".") for name in names)
        return (FileMetadata(p, os.path.getsize(bare(p))) for p in paths if p.startswith(prefix))

    def open(self, path, *arguments):
        return super().open(bare(path), *arguments)

    def create(self, path, *arguments):
        return super().create(bare(path), *arguments)

    def delete(self, paths):
        for path in paths:
            os.remove(bare(path))


@pytest.fixture(params=["out [1]", "other://out [1]"])
def folder(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.param


def test_files_are_written_listed_copied_and_removed(folder):
    first, second = f"{folder}/deep/a.gz", f"{folder}/deep/b.gz"
    files.write(first, b"not gzip")
    files.copy(first, second)
    assert files.read(second) == b"not gzip"
    assert sorted(files.walk(folder)) == [(first, 8), (second, 8)]
    assert files.starting_with(f"{folder}/deep/a") == [first]
    files.remove(first, f"{folder}/absent")
    assert (files.exists(first), files.exists(second)) == (False, True)
    files.remove_folder(f"{folder}/deep")
    assert files.listing(folder) == []


@pytest.mark.parametrize("name", ["~", "~a", "file:a", "local:a", "a::b", "*[1]?", "é #%20"])
def test_a_local_name_means_only_itself(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", f"{tmp_path}/home")
    files.write(name, b"0123456789")
    assert os.listdir() == [name]
    assert (files.read_range(name, 2, 3), files.read_range(name, 8, 5)) == (b"234", b"89")
    files.remove(name)
    assert not os.listdir()


def test_a_pipe_can_be_read():
    reading, writing = os.pipe()
    os.write(writing, b"settings")
    os.close(writing)
    assert files.read(f"/dev/fd/{reading}") == b"settings"
    os.close(reading)


def test_a_failed_write_leaves_the_earlier_file(folder, tmp_path):
    files.write(f"{folder}/a", b"whole")
    with pytest.raises(KeyError), files.create(f"{folder}/a") as file:
        file.write(b"half")
        raise KeyError
    assert [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()] == [b"whole"]


def test_an_output_where_beam_lists_no_subfolders_is_refused(monkeypatch):
    files.check_output("other://out")
    monkeypatch.setattr(Other, "has_dirs", lambda self: True)  # as HDFS does
    with pytest.raises(UsageError, match="other:// can hold inputs, but not the output"):
        files.check_output("other://out")


def test_a_linked_folder_is_neither_emptied_nor_unlinked(tmp_path):
    files.write(f"{tmp_path}/disk/a", b"kept")
    (tmp_path / "groups").symlink_to(tmp_path / "disk")
    with pytest.raises(UsageError, match="groups is a link"):
        files.remove_folder(f"{tmp_path}/groups")
    assert (tmp_path / "groups/a").read_bytes() == b"kept"


@pytest.mark.parametrize("top", ["out", "C:\\data\\out"])
def test_windows_lists_the_paths_that_were_written(monkeypatch, top):
    def walk(folder):
        return [(folder, ["pages"], ["a"]), (ntpath.join(folder, "pages", "1"), [], ["b"])]

    with monkeypatch.context() as windows:
        windows.setattr(os, "sep", "\\")
        windows.setattr(os, "walk", walk)
        windows.setattr(os.path, "getsize", len)
        listed = files.listing(top)
    assert listed == [files.join(top, "a"), files.join(top, "pages", "1", "b")]
