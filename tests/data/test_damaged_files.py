import gzip
import os
import random
import zipfile

import pandas as pd
import pytest

import vinelang
from vinelang.data.reading import limits

ROUNDS = int(os.environ.get("VINELANG_FUZZ_ROUNDS", "60"))
CELLS = [
    *("", "", " ", "date", "Date", "ticker", "Close", "Adj Close", "Open", "price", "id", "NA", "null", "Total", "KO"),
    *(
        "1",
        "0",
        "007",
        "1.5",
        "-2.25",
        "1,5",
        "1.234",
        '"1,234.5"',
        "5%",
        "$3",
        "(4)",
        "1e999",
        "nan",
        "-99.99",
        "9" * 30,
    ),
    *(
        "2024-01-31",
        "2024-02-01",
        "01/02/2024",
        "13/02/24",
        "20240131",
        "202401",
        "2024",
        "45000",
        "Jan 5 2024",
        "2024Q1",
    ),
    *("0000-01-01", "9999-12-31", "2024-01-31 25:61", "2024-01-31T10:00Z", "true", "=1+1", "'", '"', "é", "٣", "\x1b"),
]
TEXTS = [
    "date,KO,NA\n2024-01-10,10.5,98\n2024-01-11,10.25,99.5\n2024-01-12,11,97\n",
    "Title\n\nDatum;KO;NA\n13.01.2024;1.010,5;98\n14.01.2024;1.011,5;99,5\n\nAnnual\n;KO\n2023;4\n",
    "Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n2024-01-10,1,2,3,4\n2024-01-11,2,3,4,5\n",
    "ticker,date,price\nA,20240110,1.5\nA,20240111,2\nB,20240110,3\nB,20240111,4\n",
    'policy,issued,premium,lapse\n007,"Jan 5, 2020",$10.50,Yes\n008,"Feb 6, 2021",$12,No\nTotal,,22.5,\n',
]
SCRIPTS = [
    *('load "f"', 'load "f"\nreturns', 'load "f"\nreturns given=percent every=month', 'assets "f"'),
    *('load "f" dates="%d/%m/%Y" decimal=","', 'load "f" field=Open', 'load "f" table=2', 'load ["f", "f*"]'),
    *('load "f"\nreturns kind=change every=week', 'load "f"\nsave to="g.csv"'),
]


def only_vine_errors(folder, content, script, name="f"):
    (folder / name).write_bytes(content)
    try:
        result = vinelang.run(script)
    except vinelang.VineError as error:
        assert error.diagnostics[0].hints, content
    except Exception as error:
        pytest.fail(f"{error!r} from {script!r} on {content[:400]!r}")
    else:
        assert result is None or result.columns.is_unique


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        at, cell = rng.randrange(len(content) + 1), rng.choice([*CELLS, "\n", ",", "\n\n"]).encode()
        content = content[:at] + rng.choice([b"", cell, cell, rng.randbytes(1)]) + content[at + rng.choice([0, 1, 6]) :]
    return content[: rng.randrange(len(content) + 1)] if rng.random() < 0.1 else content


def test_random_cells(folder):
    for rng in map(random.Random, range(2 * ROUNDS)):
        kinds = [rng.sample(CELLS, rng.randint(1, 3)) for _ in range(rng.randint(1, 4))]
        rows = [rng.choices(CELLS[:15], k=len(kinds)), *([*map(rng.choice, kinds)] for _ in range(rng.randint(0, 5)))]
        content = "\n".join(map(rng.choice(",;\t").join, rows)).encode()
        only_vine_errors(folder, content, rng.choice(SCRIPTS))


def test_damaged_text(folder):
    for rng in map(random.Random, range(2 * ROUNDS)):
        only_vine_errors(folder, damaged(rng.choice(TEXTS).encode(), rng), rng.choice(SCRIPTS))


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "json", "gz"])
def test_damaged_containers(folder, ending):
    name = f"f.{ending}"
    (folder / name).write_bytes(gzip.compress(TEXTS[0].encode(), mtime=0))
    if ending != "gz":
        vinelang.run(f'save t to="{name}"', t=pd.DataFrame({"name": ["a", None], "size": [1.5, 2]}))
    whole = (folder / name).read_bytes()
    for rng in map(random.Random, range(ROUNDS // 2)):
        only_vine_errors(folder, damaged(whole, rng), f'load "{name}"', name)


def test_very_long_cells_are_text(folder):
    (folder / "f").write_text(f"a,b\n{'1' * 100_000}x,1\n{'1 ' * 50_000}x,2\nb{' ' * 100_000}c,3\n")
    assert vinelang.run('load "f"')["a"].str.len().min() > 100_000


def test_a_table_that_is_too_wide(folder, fault):
    (folder / "f").write_text("a," * 1_000_000 + "\n1\n")
    assert "the limit is 20,000" in fault('load "f"')


def test_a_file_that_unpacks_too_far(folder, fault, monkeypatch):
    monkeypatch.setattr(limits, "ANY_UNPACKING_UP_TO", 1_000_000)
    content = b"1,1\n" * 1_000_000
    (folder / "f.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile(folder / "f.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sheet1.xml", content)
    for name in ("f.gz", "f.xlsx"):
        assert "unpacks to more than 1 MB" in fault(f'load "{name}"')
