import bz2
import gzip
import io
import lzma
import zipfile
from compression import zstd
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

import vinelang

PRICES = pd.DataFrame(
    {"KO": [60.5, 61.25, 59.75, 62.1], "NA": [1500.25, 1490.5, 1512.75, 1520.1]},
    pd.DatetimeIndex(["2023-03-10", "2023-03-13", "2023-03-14", "2023-03-15"], name="date").as_unit("us"),
)
CLEAN = PRICES.to_csv()
ISO = "%Y-%m-%d"


def lines(template, dates=ISO):
    return "".join(template.format(d=d.strftime(dates), k=k, n=n) + "\n" for d, k, n in PRICES.itertuples())


BODY = lines("{d},{k},{n}")
FORMS = {
    "clean": CLEAN,
    "newest first, trailing commas": "Date,KO,NA,\n" + "".join(lines("{d},{k},{n},").splitlines(True)[::-1]),
    "European": "\ufeffDatum;KO;NA\r\n" + lines("{d};{k};{n:,}", "%d:%m:%Y").translate(str.maketrans(".,:", ",..")),
    "spaces between thousands": "date;KO;NA\n" + lines("{d};{k};{n:,}").translate(str.maketrans(".,", ",\xa0")),
    "Swiss": "date;KO;NA\n" + lines("{d};{k};{n:,}").replace(",", "'"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "dates across": PRICES.rename(index=lambda date: date.strftime(ISO)).T.to_csv(),
    "dates twice": "DATE,TIME PERIOD,KO,NA\n" + lines("{d},{d},{k},{n}"),
    "tickers, then the name of the dates": "Ticker,KO,NA\nDate,,\n" + BODY,
    "fields in the names": "Index,KO.Open,KO.Close,KO.Adjusted,NA.Open,NA.Close,NA.Adjusted\n"
    + lines("{d},1,2,{k},1,2,{n}"),
    "long with plain names": "Date,Name,Value\n" + lines("{d},KO,{k}\n{d},NA,{n}"),
    "bars": CLEAN.replace(",", "|"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Prices\nAs of,2023-03-15\n\nDate, KO ,NA\n"
    + lines('"{d}", {k} , "{n:,}"', "%b %d, %Y")
    + "\nSource: us",
    "titles from a sheet": "Prices,,\n,,\ndate,KO,NA\n" + BODY + ",,\nSource: us,,\n",
    "a sentence with commas": "Prices, as sent, by the bank\n\ndate,KO,NA\n" + BODY,
    "details as wide as the table": "Unit,USD,USD\nSource,Bank,Bank\ndate,KO,NA\n" + BODY,
    "groups, units and a total": ",Stocks,\ndate,KO,NA\n,(USD),CAD\n" + BODY + "Total,243.6,6023.6\n",
    "descriptions below the names": "date,KO,NA\n,Cola,National Bank\n" + BODY,
    "unnamed dates": ",KO,NA\n" + BODY,
    "dates last": "KO,NA,Trade Date\n" + lines("{k},{n},{d}"),
    "row numbers from R": '"","date","KO","NA"\n' + "".join(f'"{i}",{x}\n' for i, x in enumerate(BODY.split(), 1)),
    "currency signs": "date,KO,NA\n" + lines('{d},${k},"{n:,} €"'),
    "a repeated row": CLEAN + BODY.split()[-1],
    "fields over tickers": "Price,Adj Close,Adj Close,Close,Close\nTicker,KO,NA,KO,NA\nDate,,,,\n"
    + lines("{d},{k},{n},1,2"),
    "tickers over fields": "Ticker,KO,KO,NA,NA\nPrice,Open,Close,Open,Close\nDate,,,,\n" + lines("{d},1,{k},2,{n}"),
    "merged tickers": ",KO,,NA,\nDates,PX_LAST,PX_VOLUME,PX_LAST,PX_VOLUME\n" + lines("{d},{k},5,{n},7"),
    "one field": ",KO,NA\nDates,PX_LAST,PX_LAST\n" + BODY,
    "long": "ticker,date,price\n" + lines("KO,{d},{k}", "%Y%m%d") + lines("NA,{d},{n}", "%Y%m%d"),
    "long with fields": "Date,Symbol,Open,Close,Volume\n" + lines("{d},KO,1,{k},1.2M\n{d},NA,1,{n},900K"),
    "Excel day numbers": "date,KO,NA\n"
    + "".join(f"{(d - datetime(1899, 12, 30)).days},{k},{n}\n" for d, k, n in PRICES.itertuples()),
    **{
        form: "date,KO,NA\n" + lines('"{d}",{k},{n}', form)
        for form in ("%m/%d/%Y", "%d/%m/%y", "%d-%b-%y", "%d%b%Y", "%A, %B %d, %Y", "%Y/%m/%d", f"{ISO} 00:00:00-05:00")
    },
}


def load(folder, content, options="", name="file.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return vinelang.run(f'load "{name}" {options}')


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_prices(folder, form):
    pd.testing.assert_frame_equal(load(folder, FORMS[form]), PRICES, check_names=False, check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(folder, encoding):
    assert list(load(folder, CLEAN.replace("KO", "Nestlé €").encode(encoding))) == ["Nestlé €", "NA"]


def test_another_encoding_can_be_named(folder):
    assert list(load(folder, CLEAN.replace("KO", "茅台").encode("gbk"), 'encoding="gbk"')) == ["茅台", "NA"]


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.csv", content)
    return stream.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd.compress, zipped])
def test_compressed(folder, pack):
    assert load(folder, pack(CLEAN.encode())).equals(PRICES)


def test_holiday_rows_leave_the_returns_as_they_are(folder):
    load(folder, CLEAN + "2023-03-11,.,null\n2023-03-12,#N/A N/A,ND\n")
    np.testing.assert_allclose(vinelang.run('load "file.csv"\nreturns'), PRICES.pct_change()[1:])


def test_a_file_per_asset(folder):
    for name, column in PRICES.items():
        pd.DataFrame({"Open": 1.5, "Close": 2 * column, "Adj Close": column}).to_csv(folder / f"{name}.csv")
    assert vinelang.run('load "*.csv"').equals(PRICES)
    assert vinelang.run('load ["KO.csv", "NA.csv"] field=Close').equals(2 * PRICES)
    assert list(vinelang.run('load "NA.csv"')) == ["NA"]
    assert list(vinelang.run('load "NA.csv" field=all')) == ["Open", "Close", "Adj Close"]


def test_a_file_per_period_and_a_conflict(folder, fault):
    PRICES[:3].to_csv(folder / "a.csv")
    PRICES[2:].to_csv(folder / "b.csv")
    assert vinelang.run('load "?.csv"').equals(PRICES)
    (PRICES[2:] + 1).to_csv(folder / "b.csv")
    assert 'KO has two values on 2023-03-14 in "a.csv", "b.csv"' in fault('load "?.csv"')
    assert "no file matches" in fault('load "x*.csv"')


def test_a_pattern_waits_for_files_that_the_script_writes(folder):
    assert vinelang.run('save p to="out1.csv"\nload "out*.csv"', p=PRICES).equals(PRICES)


def test_tickers_that_look_like_fields_or_numbers(folder):
    for names in (["LOW", "OPEN"], ["KEY", "ZIP"], ["7203", "0005"]):
        assert list(load(folder, f"date,{','.join(names)}\n{BODY}")) == names


def test_tickers_among_many_are_no_fields_and_an_index_is_no_date(folder):
    names = ["NAV", "LOW", "BID", "RIC", "DAY", "Index", *(f"T{number}" for number in range(12))]
    table = load(folder, f"date,{','.join(names)}\n" + lines("{d}" + ",31234" * len(names)))
    assert list(table) == names
    assert (table == 31234).all(axis=None)


def test_a_library_file_with_two_tables(folder, cli):
    text = "Made from a database, with care.\n\n Monthly\n,Oil ,Toys\n202311, 1.5,-99.99\n202312,-2.25, 3\n"
    annual = load(folder, text + "\n Annual\n,Oil ,Toys\n 2021, 4, 5\n 2022, 6, 7\n\nCopyright 2024\n", "table=2")
    assert annual.to_dict("split")["data"] == [[4, 5], [6, 7]]
    assert annual.index[0] == datetime(2021, 12, 31)
    monthly = vinelang.run('load "file.csv"\nreturns given=percent')
    np.testing.assert_allclose(monthly, [[0.015, np.nan], [-0.0225, 0.03]])
    assert '`table=2` is "Annual"' in cli('load "file.csv"')[1]


def test_the_summary_says_how_the_file_was_read(folder, cli):
    load(folder, "Date,Open,Close,Adj Close\n13/03/2023,1,2,3\n14/03/2023,1,2,\n")
    summary = cli('load "file.csv"')[1]
    assert all(words in summary for words in ("%d/%m/%Y", "Price field: Adj Close", "Gaps: file (1)"))


def test_a_workbook_with_a_cover_and_an_offset_table(folder, fault):
    book = Workbook()
    book.active.append(["Prepared for the committee"])
    sheet = book.create_sheet("Prices")
    for row in (["Closing prices"], [], [None, "Date", "KO", "NA"], *([None, *row] for row in PRICES.itertuples())):
        sheet.append(row)
    book.save(folder / "book.xlsx")
    for option in ("", "sheet=2", "sheet=prices"):
        assert vinelang.run(f'load "book.xlsx" {option}').equals(PRICES)
    assert "did you mean `Prices`" in fault('load "book.xlsx" sheet="Price"')


def test_parquet_from_other_programs(folder):
    long = PRICES.reset_index().melt("date", var_name="symbol", value_name="close")
    levels = pd.concat({"Close": PRICES, "Open": PRICES + 1}, axis="columns")
    for frame in (PRICES, PRICES.tz_localize("Asia/Tokyo"), long.astype({"date": str, "symbol": "category"}), levels):
        assert load(folder, frame.to_parquet(), name="file.parquet").equals(PRICES)


REFUSED = {
    "date,KO\n01/02/2023,5\n02/03/2023,6\n": ("read both ways", "line 2", 'dates="%d/%m/%Y"'),
    "date,KO\n23-03-10,5\n23-03-13,6\n": ("read both ways", "%y-%m-%d"),
    "date;KO\n2023-03-10;1.250\n2023-03-13;1.260\n": ("reads both ways", "line 2", "decimal="),
    CLEAN + "2023-03-14,58,1512.75\n": ("KO has two values on 2023-03-14", "line 4 and line 6", "one row"),
    "symbol,date,close\nKO,2023-03-10,5\nKO,2023-03-10,6\n": ("KO has two values on 2023-03-10",),
    CLEAN.replace("61.25", "6l.25"): ('"6l.25" in line 3', "KO", "correct it"),
    CLEAN.replace("61.25", '"61,25"'): ('"61,25" in line 3',),
    CLEAN.replace("61.25", "61,25"): ("line 3 has 4 cells",),
    CLEAN.replace("61.25,", ""): ("line 3 has 2 cells",),
    CLEAN.replace("61.25", '"61.25'): ("line 3 is never closed",),
    CLEAN.replace("61.25", "61%"): ("is not in %",),
    CLEAN.replace("03-13", "13-13"): ('"2023-13-13" in line 3', "not a date"),
    CLEAN.replace("2023-03-13", ""): ("line 3 has no date",),
    CLEAN.replace("NA", "KO"): ("more than one column is named KO", "2 and 3"),
    BODY: ("names of the columns",),
    "date,KO\n": ("no rows",),
    "": ("empty",),
    "<!DOCTYPE html><p>Sign in</p>": ("web page",),
}


@pytest.mark.parametrize("content", REFUSED)
def test_refusals_name_the_cause_and_the_place(folder, content):
    with pytest.raises(vinelang.VineError) as caught:
        load(folder, content)
    for words in REFUSED[content]:
        assert words in str(caught.value)


def test_options_settle_what_reads_both_ways(folder):
    table = load(folder, "date;KO\n01/02/2023;1.250\n02/03/2023;x\n", 'dates="%d/%m/%Y" decimal="," missing="x"')
    assert table["KO"].dropna().to_dict() == {datetime(2023, 2, 1): 1250}


def test_one_column_settles_the_decimal_mark_of_another(folder):
    assert load(folder, "a;b\n1.250;2,5\n1.260;3\n")["a"].tolist() == [1250, 1260]
    assert load(folder, "a;b\n1.250;2.5\n1.260;3\n")["a"].tolist() == [1.25, 1.26]


@pytest.mark.realdata
def test_the_collected_inputs(real_data, fault):
    inputs = real_data.parent / "inputs"
    clean = vinelang.run("load file\nreturns", file=inputs / "clean.csv")
    for file in (*inputs.glob("same/*.csv"), inputs / "same/per_ticker/*.csv"):
        assert vinelang.run("load file\nreturns", file=file).equals(clean), file
    for file in inputs.glob("refused/*.csv"):
        assert "hint:" in fault("load file\nreturns", file=file)
    french = vinelang.run("load file\nreturns given=percent", file=inputs / "french_library.csv")
    np.testing.assert_allclose(french.T, [[0.011, -0.025, 0.004], [np.nan, 0.02, -0.0075]])
