from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import vinelang
from vinelang.data.reading import Options, delimited, large_files


@pytest.fixture
def load(folder):
    def run(content, options="", verb="load"):
        (folder / "file.csv").write_text(content, encoding="utf-8")
        return vinelang.run(f'{verb} "file.csv" {options}')

    return run


def test_ids_keep_their_digits(load):
    table = load('policy,long,ref,excel,age\n00123,12345678901234567891,12E3,="007",40\n4,2,1E5,="8",51\n')
    assert table.iloc[0].tolist() == ["00123", "12345678901234567891", "12E3", "007", 40]


def test_ids_that_look_like_dates_stay_ids(load):
    assert load("policy_no,age\n20230105,40\n20230106,41\n")["policy_no"].tolist() == [20230105, 20230106]


@pytest.mark.parametrize("name", ["issue_date", "date"])
def test_policies_keep_their_order_and_get_dates(load, name):
    table = load(f"{name},age,lapse\n2021-05-01,40,0\n2019-01-31,50,1\n2020-02-29,60,0\n")
    assert table["age"].tolist() == [40, 50, 60]
    assert table[name][2] == datetime(2020, 2, 29)


@pytest.mark.parametrize("header", ["policy_id,date,price,currency,lapse", "age,date,price,fund,lapse"])
def test_policies_with_a_price_are_no_market_file(load, header):
    assert list(load(f"{header}\n1,2024-01-18,1.5,A,0\n2,2024-01-17,1.6,B,1\n")) == header.split(",")


def test_policies_may_share_a_date(load):
    rows = "".join(f"2024-01-{day},{day},{20_000 + day},{day % 2}\n" for day in (10, 11, 11, 12, 13, 14))
    table = load(f"date,age,paid_to_date,lapse\n{rows}")
    assert table["paid_to_date"].tolist() == [20_010, 20_011, 20_011, 20_012, 20_013, 20_014]


def test_one_column_settles_the_order_of_another(load):
    table = load("id,issued,ended,dob\n1,25/12/2019,01/02/2021,03/04/55\n2,01/01/2020,,05/06/01\n")
    assert table.iloc[0].tolist()[2:] == [datetime(2021, 2, 1), datetime(1955, 4, 3)]
    assert pd.isna(table["ended"][1])


def test_amounts_as_accountants_write_them(load):
    table = load('id,amount,rate\na,"($1,200.50)",5%\nb,$30,0\nc,\u221212.5,2.5%\nd,7-,-1%\n')
    assert table["amount"].tolist() == [-1200.5, 30, -12.5, -7]
    assert table["rate"].tolist() == [0.05, 0, 0.025, -0.01]


def test_na_is_a_gap_among_labels_only_if_it_is_among_numbers(load):
    assert load("id,region,age\n1,NA,40\n2,EU,\n")["region"][0] == "NA"
    assert load("id,region,age\n1,NA,40\n2,EU,NA\n").isna().sum().tolist() == [0, 1, 1]


def test_spellings_of_one_label_are_merged(load):
    content = "id,region,rating\n1,North,AAA\n2,NORTH,Aaa\n3,North,B\n4,South,C\n5,South,D\n"
    assert load(content)["region"].tolist() == ["North"] * 3 + ["South"] * 2
    assert load(content)["rating"].nunique() == 5
    assert load(content, "text=region")["region"][1] == "NORTH"


def test_numbered_levels_are_text_but_a_stray_word_among_amounts_stops(load, cli):
    assert load("id,children\n1,0\n2,1\n3,2\n4,3+\n")["children"].tolist() == ["0", "1", "2", "3+"]
    assert '"3+" in line 5' in cli('load "file.csv"')[2]
    with pytest.raises(vinelang.VineError, match='"unknown" in line 2'):
        load("id,premium\n1,unknown\n2,10.5\n3,12.5\n")


def test_totals_go_but_a_ticker_of_that_name_stays(load):
    assert len(load("name,region,premium\na,N,10\nb,S,20\nTotal,,30\n")) == 2
    assert len(load("ticker,beta\nKO,0.5\nNA,1.1\nSUM,1.3\n")) == 3


@pytest.mark.parametrize(
    "content",
    [
        "ticker,sector\nNA,Banks\n0005,Banks\nNULL,Tech\nTRUE,\n",
        "Sectors\n\nSector;Symbol\nBanks;NA\nBanks;0005\nTech;NULL\n;TRUE\n\nSource: exchange\n",
    ],
)
def test_tickers_stay_text(load, content):
    assert load(content, verb="assets").index.tolist() == ["NA", "0005", "NULL", "TRUE"]


@pytest.mark.parametrize(
    "middle",
    [
        *("", "\n", "007,,NA,x\n", '8,2020-01-01,1.5," two\nlines"\n', "8,,2.5, North \n", '8,,2.5, "x"\n'),
        *("007,NA,1.5,x\n", "P1,2020-01-01 12:30,1.5,x\n", "8.5,2020/01/31,1,x\n", f"{10**17},,1.5,x\n"),
    ],
)
def test_the_quick_way_through_large_files_agrees_with_the_other(load, monkeypatch, middle):
    rows = "".join(f"{number},2020-01-{1 + number % 28:02},{number / 7},North\n" for number in range(1, 5000))
    content = f"policy,issued,premium,region\n{rows}{middle}{rows}"
    careful = load(content)
    monkeypatch.setattr(large_files, "LARGE", 200_000)
    monkeypatch.setattr(delimited, "piece_size", lambda width: 50_000)
    pd.testing.assert_frame_equal(load(content), careful, check_exact=True)
    np.testing.assert_array_equal(careful["premium"][:4999], np.arange(1, 5000) / 7)


def test_a_large_file_gives_the_same_table_on_any_number_of_threads(folder, monkeypatch):
    rng, rows = np.random.default_rng(0), 30_000
    labels = {"region": rng.choice(["North", "Zürich"], rows), "plan": rng.choice(["Term", "Whole"], rows)}
    table = pd.DataFrame({"policy": np.arange(rows), **labels, "premium": rng.random(rows)})
    table.assign(plan=table["plan"].where(table.index != 9000, table["plan"].str.upper())).to_csv("f.csv", index=False)
    monkeypatch.setattr(large_files, "LARGE", 200_000)
    monkeypatch.setattr(delimited, "piece_size", lambda width: 100_000)
    for jobs in (1, 3):
        pd.testing.assert_frame_equal(vinelang.Session(jobs=jobs).run('load "f.csv"'), table, check_exact=True)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_pieces_of_a_large_file_hold_each_row_once_and_typed(folder, monkeypatch, line_end):
    numbers = np.arange(40_000)
    table = pd.DataFrame({"policy": numbers, "issued": np.datetime64("1990-01-01", "us") + numbers * 86_400_000_000})
    (folder / "file.csv").write_text(table.to_csv(index=False, lineterminator=line_end).rstrip(), newline="")
    monkeypatch.setattr(large_files, "LARGE", 200_000)
    monkeypatch.setattr(delimited, "piece_size", lambda width: 30_000)
    block = large_files.clean_block(folder / "file.csv", Options())
    assert [str(column.type) for column in block.columns] == ["int64", "timestamp[us]"]
    pd.testing.assert_frame_equal(vinelang.run('load "file.csv"'), table)


def test_long_codes_keep_their_digits_beside_a_negative_one(folder):
    codes = ["1234567890123456789", "-1", "1234567890123456790"]
    (folder / "codes.csv").write_text("parent,x\n" + "".join(f"{code},1\n" for code in codes))
    assert list(vinelang.run('load "codes.csv"').parent) == codes
