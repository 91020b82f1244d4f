"""How large a file and a table may be."""

from vinelang.errors import InputError

MOST_COLUMNS = 20_000
MOST_CELLS = 1_000_000_000
MOST_SHEET_CELLS = 50_000_000
MOST_BYTES = 4_000_000_000
MOST_UNPACKING = 100  # times the packed size; real tables stay under 50
ANY_UNPACKING_UP_TO = 200_000_000


def check_shape(rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS:
        message = f"the table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}"
        raise InputError(message, "keep one row per date or policy, and only the columns that you need")
    if rows * columns > most_cells:
        message = f"the table has {rows:,} rows by {columns:,} columns, and the limit is {most_cells:,} cells"
        raise InputError(message, "keep only the rows and columns that you need")


def most_unpacked(packed: int) -> int:
    return min(MOST_BYTES, max(ANY_UNPACKING_UP_TO, MOST_UNPACKING * packed))


def check_size(unpacked: int, packed: int) -> None:
    if unpacked > MOST_BYTES:
        raise InputError(f"it holds more than the limit of {MOST_BYTES / 1e9:g} GB", "split it, or drop columns")
    if unpacked > most_unpacked(packed):
        raise InputError(
            f"it unpacks to more than {most_unpacked(packed) / 1e6:,.0f} MB, the limit for a file of its size",
            "if you trust it, unpack it first, or save it as CSV",
        )
