"""A file's bytes, out of their archive if they are in one."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from vinelang.data.reading import limits
from vinelang.errors import InputError, listing

ZIP = b"PK\x03\x04"
_PIECE = 1 << 24
_OPENERS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda packed: pa.CompressedInputStream(packed, "zstd"),
}
_PACKED_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".zip")


@contextmanager
def damage_as(form: str) -> Iterator[None]:
    """Decoders fail on damaged input with errors of every type."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:120] or type(error).__name__
        raise InputError(f"it is not a whole {form} ({cause})", "download or export it again") from None


def plain_name(path: Path) -> Path:
    """`prices.csv` for `prices.csv.gz`."""
    return Path(path.stem if path.suffix.lower() in _PACKED_ENDINGS else path.name)


def unpacked(path: Path) -> bytes:
    size = path.stat().st_size
    limits.check_size(size, size)
    content = path.read_bytes()
    with damage_as("archive"):
        if content.startswith(ZIP):
            return _unzipped(content)
        for signature, opener in _OPENERS.items():
            if content.startswith(signature):
                return _drained(opener(io.BytesIO(content)), size)
    return content


def open_zip(content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    limits.check_size(sum(member.file_size for member in archive.infolist()), len(content))
    return archive


def _unzipped(content: bytes) -> bytes:
    archive = open_zip(content)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if "[Content_Types].xml" in names:
        return content  # a workbook
    if "content.xml" in names:
        raise InputError("it is an OpenDocument file", "save it as .xlsx or CSV")
    if len(names) != 1:
        raise InputError(f"the archive holds {len(names)} files: {listing(names)}", "unpack it, and name one of them")
    return _drained(archive.open(names[0]), len(content))


def _drained(stream: Any, packed: int) -> bytes:
    content = io.BytesIO()
    with stream:
        while piece := stream.read(_PIECE):
            content.write(piece)
            limits.check_size(content.tell(), packed)
    return content.getvalue()
