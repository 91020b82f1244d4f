"""A session's only way to the file system, so that a host can close it."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import BinaryIO

from vinelang.errors import InputError, nearest
from vinelang.runtime.ledger import Ledger
from vinelang.runtime.values import NotKnownYet


class Files:
    def __init__(self, *, allowed: bool = True) -> None:
        self._allowed = allowed
        self._promised: set[Path | None] = set()
        self._reserved: list[Path] = []
        self.ledger: Ledger | None = None  # set by whoever needs to know what was read and written

    def to_read(self, name: str, folder: Path = Path(), *, at_once: bool = False) -> Path:
        """The path of an existing file. Unless it is needed `at_once`, a promised one is waited for."""
        path = self._path(name, folder)
        if not at_once and self._promised & {None, path.resolve()}:
            raise NotKnownYet
        if path.is_dir():
            raise InputError(
                f'"{name}" is a folder', f'name a file in it, or all: "{Path(name) / "*.csv"}"', about=name
            )
        if not path.exists():
            raise InputError(f'there is no file "{name}"', _where_to_look(name, path, folder), about=name)
        if not path.is_file() and not path.is_fifo():
            raise InputError(f'"{name}" is not an ordinary file', "name a file of data", about=name)
        return self._handed_out(path)

    def matching(self, pattern: str) -> list[Path]:
        """The file of that name, or else the files that `*`, `?` and `[...]` in it stand for, by name."""
        path = self._path(pattern)
        if not glob.has_magic(pattern) or path.exists():
            return [self.to_read(pattern)]
        if any(each is None or fnmatch(str(each), str(path.resolve())) for each in self._promised):
            raise NotKnownYet
        # Brackets are commoner in the name of a folder than as a pattern.
        for spelling in (str(path).replace("[", "[[]"), str(path)):
            found = sorted(map(Path, glob.glob(spelling, recursive=True)))  # noqa: PTH207 (may be absolute)
            if files := [each for each in found if each.is_file() and not each.name.startswith("~$")]:
                return [self._handed_out(each) for each in files]
        raise InputError(f'no file matches "{pattern}"', _where_to_look(pattern, path, Path()), about=pattern)

    def script_text(self, path: Path) -> str:
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f'"{path}" is not UTF-8 text', "save it with the encoding UTF-8") from None

    def promise(self, name: str | None) -> None:
        """Check in a rehearsal that a file can be written later. None is a name not yet known."""
        self._promised.add(None if name is None else self._to_write(name))

    def reserve(self, name: str) -> None:
        """Check that a report can be written there at the end, and refuse to read what it would replace."""
        if (path := self._to_write(name)).exists():
            self._reserved.append(path)

    def forget_promises(self) -> None:
        self._promised.clear()

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """A stream that replaces the file only once it is complete, so that a failure loses nothing."""
        path = self._to_write(name)
        draft = path.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open("xb") as stream:
                if path.exists():
                    shutil.copymode(path, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
            if self.ledger is not None:
                self.ledger.note_written(self._path(name))
        except OSError as error:
            hint = "check the free space, and that no other program has the file open; the old file is unchanged"
            raise InputError(f'cannot write "{name}": {error.strerror or error}', hint, about=name) from None
        finally:
            draft.unlink(missing_ok=True)

    def _handed_out(self, path: Path) -> Path:
        if any(each.exists() and each.samefile(path) for each in self._reserved):
            message = f'"{path}" is an input, and the report would replace it'
            raise InputError(message, "give `--report` another name", about=str(path))
        return path if self.ledger is None else self.ledger.about_to_read(path)

    def _to_write(self, name: str) -> Path:
        path = self._path(name).resolve()
        if not path.parent.is_dir():
            message = f'there is no folder "{Path(name).parent}"'
            raise InputError(message, "create it, or write somewhere else", about=name)
        if path.exists() and not path.is_file():
            raise InputError(f'"{name}" is not an ordinary file', "choose another name", about=name)
        if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f'you may not write "{name}"', "choose another name or folder", about=name)
        return path

    def _path(self, name: str, folder: Path = Path()) -> Path:
        if not self._allowed:
            hint = "the host program can pass tables in and read results out"
            raise InputError("this session may not use files", hint, about=name)
        if "\0" in name:
            raise InputError(f'"{name}" cannot be the name of a file', "remove the null character")
        return folder / os.path.expanduser(name)  # noqa: PTH111 (Path.expanduser fails on "~$book.xlsx")


def _where_to_look(name: str, path: Path, folder: Path) -> str:
    neighbours = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
    if match := nearest(path.name, neighbours):
        return f'did you mean "{Path(name).parent / match}"?'
    return f"check the name; a relative path starts from {folder.resolve()}"
