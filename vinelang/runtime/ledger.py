"""Which files a run read and wrote, and what they held at that moment."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any


@dataclass(frozen=True)
class Fingerprint:
    name: str
    size: int
    sha256: str

    @classmethod
    def of_bytes(cls, name: str, content: bytes) -> Fingerprint:
        return cls(name, len(content), hashlib.sha256(content).hexdigest())

    @classmethod
    def of_file(cls, path: Path) -> Fingerprint:
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
            return cls(str(path), stream.tell(), digest)


class Ledger:
    """A file that the run reads back after writing it is no input: a rerun makes it again."""

    def __init__(self) -> None:
        self.inputs: list[Fingerprint] = []
        self.outputs: dict[Path, Fingerprint] = {}
        self._seen: set[tuple[Path, int, int]] = set()

    def about_to_read(self, path: Path) -> Path:
        """Note a file now, since the script may overwrite it later. Returns the path to read it through."""
        if path.is_fifo():
            return _tapped(path, self.inputs)
        status = path.stat()
        state = path.resolve(), status.st_size, status.st_mtime_ns
        if state not in self._seen and path.resolve() not in self.outputs and not _is_too_large(status.st_size):
            self._seen.add(state)
            self.inputs.append(Fingerprint.of_file(path))
        return path

    def note_written(self, path: Path) -> None:
        self.outputs[path.resolve()] = Fingerprint.of_file(path)


def _is_too_large(size: int) -> bool:
    """Such a file is about to be refused, which should not wait for its hash."""
    from vinelang.data.reading.limits import MOST_BYTES

    return size > MOST_BYTES


def _tapped(pipe: Path, inputs: list[Fingerprint]) -> Path:
    """A pipe can be read only once, so it is hashed on the way to its reader."""

    class Tapped(type(pipe)):  # type: ignore[misc]
        def open(self, mode: str = "r", *_: Any, encoding: str | None = None, **_others: Any) -> IO[Any]:
            content = pipe.read_bytes()
            inputs.append(Fingerprint.of_bytes(str(pipe), content))
            return io.BytesIO(content) if "b" in mode else io.TextIOWrapper(io.BytesIO(content), encoding)

    return Tapped(pipe)
