import errno
import json
import os

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

import vinelang
from vinelang.data import writing

FORMATS = ["csv", "xlsx", "parquet", "json"]
POLICIES = pd.DataFrame(
    {
        "policy": ["007", "12345678901234567890", "9", "10"],
        "issued": pd.to_datetime(["2020-02-29", None, "1999-12-31", "2001-01-01"]).as_unit("us"),
        "=note": ["=1+1", "<b>", "NA", None],
        "odd": ["'=x", " padded ", 'say "a,b"\nagain', "#N/A"],
        "band": ["5%", "10%", "-3", "1,000"],
        "age": [40, 51, -3, 0],
        "premium": [0.1 + 0.2, 1 / 3, np.nan, 5e-324],
        "ratio": [np.inf, 1.5, -np.inf, 1.7976931348623157e308],
        "smoker": [True, False, True, True],
        "insured": pd.array([True, None, False, True], "boolean"),
    }
)
PRICES = pd.DataFrame(
    np.random.default_rng(0).lognormal(size=(5, 2)),
    pd.DatetimeIndex(pd.bdate_range("2024-01-01", periods=5, name="date", unit="us"), freq=None),
    ["NA", "7203"],
)


def round_trip(table, ending):
    return vinelang.run(f'save t to="t.{ending}"\nload "t.{ending}"', t=table)


@pytest.mark.parametrize("ending", FORMATS)
@pytest.mark.parametrize("table", [POLICIES, PRICES])
def test_a_saved_table_loads_back_equal(folder, table, ending):
    pd.testing.assert_frame_equal(round_trip(table, ending), table, check_exact=True)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("=+-@'\" \t\r\n,;.1%é#", min_size=1, max_size=5), min_size=1, max_size=4))
def test_any_text_survives_a_csv_file(folder, texts):
    table = pd.DataFrame({"id": range(len(texts)), "code": [*texts], "size": 0.5})
    assert [str(each) for each in round_trip(table, "csv")["code"]] == texts


def test_text_is_no_formula_in_a_spreadsheet(folder):
    vinelang.run('save t to="t.csv"\nsave t to="t.xlsx"\nsave t to="t.json"', t=POLICIES)
    assert pd.read_csv("t.csv")["'=note"][0] == "'=1+1"
    sheet = load_workbook("t.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["C"][:2]] == [("=note", "s"), ("=1+1", "s")]
    assert json.loads((folder / "t.json").read_text())[0]["=note"] == "=1+1"


@pytest.mark.parametrize(
    "kind", [object, "category", "string", pd.StringDtype("python", np.nan), pd.ArrowDtype(pa.string())]
)
def test_text_of_every_type_is_guarded(folder, kind):
    vinelang.run('save t to="t.csv"', t=pd.DataFrame({"note": pd.Series(["=1+1", "@A1", "x"], dtype=kind)}))
    assert (folder / "t.csv").read_text() == "note\n'=1+1\n'@A1\nx\n"


@pytest.mark.parametrize("ending", FORMATS)
def test_dates_in_arrow_types_are_saved(folder, ending):
    table = POLICIES[["policy", "issued"]]
    saved = round_trip(table.astype({"issued": "date32[pyarrow]"}), ending)
    pd.testing.assert_frame_equal(saved.astype({"issued": "datetime64[us]"}), table)


@pytest.mark.parametrize("ending", FORMATS)
def test_labels_come_first(folder, ending):
    script = f'fit = covariance sample\nsave fit.covariance to="c.{ending}"\nload "c.{ending}"'
    saved = vinelang.run(script, t=PRICES.reset_index(drop=True))
    assert saved.iloc[:, 0].tolist() == ["NA", "7203"]
    np.testing.assert_allclose(saved.iloc[:, 1:], PRICES.cov(), rtol=1e-12)


@pytest.mark.parametrize("ending", FORMATS)
def test_ctrl_c_leaves_the_old_file(folder, monkeypatch, ending):
    def interrupted(frame, stream):
        stream.write(b"half")
        raise KeyboardInterrupt

    (folder / f"t.{ending}").write_text("old")
    monkeypatch.setitem(writing._WRITERS, f".{ending}", interrupted)
    with pytest.raises(KeyboardInterrupt):
        round_trip(PRICES, ending)
    assert [path.read_text() for path in folder.iterdir()] == ["old"]


@pytest.mark.parametrize("ending", FORMATS)
def test_a_full_disk_leaves_the_old_file(folder, monkeypatch, fault, ending):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (folder / f"t.{ending}").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in fault(f'save t to="t.{ending}"', t=PRICES)
    assert [path.read_text() for path in folder.iterdir()] == ["old"]


def test_a_csv_file_is_spelt_as_pandas_spells_it(folder):
    rng, rows = np.random.default_rng(1), 80_000  # more than one batch
    table = pd.DataFrame(
        {
            "amount": (rng.choice([-1, 1], rows) * 10 ** rng.uniform(-2, 18, rows)).round(2),
            "whole": rng.choice([0.0, 1000.0, np.nan], rows),
            "count": rng.integers(-5, 5, rows),
            "issued": pd.Timestamp("1960-01-01") + pd.to_timedelta(rng.integers(30_000, size=rows), "D"),
            "seen": pd.Timestamp("1960-01-01") + pd.to_timedelta((np.arange(rows) == rows - 1) * 61, "s"),
            "flag": rng.random(rows) < 0.5,
            "label, long": rng.choice(["a", "b c", "d,e", 'f"g', "h\ni", "Zoë"], rows),
        }
    )
    vinelang.run('save t to="t.csv"', t=table)
    assert (folder / "t.csv").read_bytes() == table.to_csv(index=False, lineterminator="\n", chunksize=rows).encode()


@pytest.mark.parametrize("ending", FORMATS)
def test_floats_of_every_size_load_back_exactly(folder, ending):
    sizes = np.random.default_rng(2).normal(size=601) * 10.0 ** np.arange(-300, 301)
    table = pd.DataFrame({"size": sizes, "whole": np.arange(601.0)})
    pd.testing.assert_frame_equal(round_trip(table, ending), table, check_exact=True)
