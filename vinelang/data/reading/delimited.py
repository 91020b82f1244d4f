"""Delimited text to a grid of cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import pyarrow as pa
from pyarrow import csv as arrow_csv

from vinelang.data.reading import limits
from vinelang.data.reading.grid import Grid, trimmed
from vinelang.data.reading.options import Remarks
from vinelang.errors import InputError

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}  # a tie goes to the first
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_HEAD_BYTES, _HEAD_LINES = 1 << 18, 200
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"')
_END = "\x00"  # a last line of our own, which an open quote swallows


def as_utf8(content: bytes, encoding: str | None, remarks: Remarks) -> bytes:
    if encoding is not None:
        try:
            return content.decode(encoding).removeprefix("\ufeff").encode()
        except (LookupError, ValueError) as error:
            raise InputError(f"it is not {encoding} text ({error})", "correct `encoding=`", about="encoding") from None
    if content.isascii():
        return content
    from charset_normalizer import from_bytes

    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not readings:
        raise InputError("it is not text in a known encoding", 'save it as CSV in UTF-8, or give `encoding="gbk"`')
    reading = min(readings, key=lambda each: _ENCODINGS.index(each.encoding))
    if reading.encoding == "cp1252":
        remarks.notes.append("Text read as Windows-1252; `encoding=` names another")
    return str(reading).removeprefix("\ufeff").encode()


def read_grid(content: bytes, remarks: Remarks) -> Grid:
    """`content` is UTF-8."""
    if (position := content.find(b"\0")) >= 0:
        line = content.count(b"\n", 0, position) + 1
        raise InputError(f"line {line} holds a null character, so this is not plain text", "save it as CSV in UTF-8")
    head = content[:_HEAD_BYTES].decode(errors="ignore")
    if re.match(r"\s*<(!doctype|html|\?xml|table)", head, re.IGNORECASE):
        raise InputError("it is a web page or XML, not a table", "download it again, or save it as CSV or .xlsx")
    lines = list(islice(io.StringIO(_QUOTED.sub("q", head), newline=None), _HEAD_LINES))
    separator = max(_SEPARATORS, key=lambda each: _even_rows(lines, each))
    if not _even_rows(lines, separator):
        if _is_spaced(lines):
            return _ragged(content.decode(), " ")
        separator = ","
    elif separator != ",":
        remarks.notes.append(f"Separated by {_SEPARATORS[separator]}")
    first_line = re.match(rb"[^\r\n]*", content)
    width = first_line.group().count(separator.encode()) + 1 if first_line else 1
    limits.check_shape(1, width)
    return _rectangle(content, separator, width) or _ragged(content.decode(), separator)


def _even_rows(lines: list[str], separator: str) -> int:
    """How many lines the separator cuts into equally many cells."""
    widths = Counter(line.count(separator) for line in lines)
    return max((count for width, count in widths.items() if width), default=0)


def _is_spaced(lines: list[str]) -> bool:
    """Columns set apart by spaces, as opposed to one column of phrases."""
    rows = [line.split() for line in lines[:-1] if line.strip()]
    ends_in_numbers = sum(len(row) > 1 and bool(re.fullmatch(r"-?\d*\.\d+", row[-1])) for row in rows)
    return 2 * ends_in_numbers >= max(1, len(rows))


def _rectangle(content: bytes, separator: str, width: int) -> Grid | None:
    """The quick way, for a file whose rows are all as long as its first."""
    quoted = b'"' in content
    if quoted and (content.count(b'"') % 2 or f'{separator} "'.encode() in content):
        return None
    table = even_table(content, separator, [pa.string()] * width, multiline=quoted)
    if table is None:
        return None
    may_be_padded = quoted or not content.isascii() or any(each in content for each in (b" ", b"\t", b"\x1a"))
    return Grid([trimmed(column) for column in table.columns] if may_be_padded else table.columns, separator)


def piece_size(width: int) -> int:
    """The bytes to parse at once: few enough for the processor's cache, but with many cells of each column."""
    return min(max(1 << 21, width << 14), 1 << 25)


def even_table(content: bytes, separator: str, types: list[pa.DataType], *, multiline: bool = False) -> pa.Table | None:
    """None if a row has another length, or a cell another type."""
    names = [str(position) for position in range(len(types))]
    size = piece_size(len(types)) * 5 // 4  # a piece runs on to the end of its line
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(column_names=names, block_size=size, use_threads=len(content) > size),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=multiline, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=not content.isascii(),  # a tenth of the time, cell by cell
            ),
        )
    except pa.ArrowInvalid:
        return None


def _ragged(text: str, separator: str) -> Grid:
    rows: list[tuple[str, ...]] = []
    hint = 'close the quote; inside quotes, a quote is written twice ("")'
    try:
        lines = io.StringIO(f"{text}\n{_END}", newline="")
        rows.extend(map(tuple, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        raise InputError(f"a cell in line {len(rows) + 1} is too long, or has an open quote", hint) from None
    if rows.pop() != (_END,):
        raise InputError(f"a quote in line {len(rows) + 1} is never closed", hint)
    return Grid.of_rows(rows, separator)
