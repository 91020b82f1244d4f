from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from dateutil.relativedelta import relativedelta

import vinelang

EXPOSE = "expose start=issued end=ended event=lapsed until=2022-12-31"


def policies(*rows):
    frame = pd.DataFrame(rows, columns=["issued", "ended", "lapsed"])
    return frame.assign(issued=pd.to_datetime(frame["issued"]), ended=pd.to_datetime(frame["ended"]))


@pytest.mark.parametrize(
    ("policy", "exposures", "lapsed"),
    [
        pytest.param(("2019-03-01", "2020-03-11", True), [1, 1], True, id="a lapse counts a full year"),
        pytest.param(("2019-03-01", "2020-03-11", False), [1, 10 / 365], False, id="a death counts its fraction"),
        pytest.param(("2019-03-01", "2019-03-11", False), [10 / 366], False, id="of a leap year"),
        pytest.param(("2021-12-01", None, False), [1, 30 / 365], False, id="so does the study's end"),
        pytest.param(("2021-12-01", "2023-01-01", True), [1, 30 / 365], False, id="a later lapse is censored"),
        pytest.param(("2021-12-01", "2022-12-31", True), [1, 1], True, id="one on the last day is not"),
        pytest.param(("2021-12-01", "9999-12-31", False), [1, 30 / 365], False, id="a far date for no exit"),
        pytest.param(("2019-03-01", "2021-03-01", True), [1, 1], True, id="on the anniversary"),
        pytest.param(("2019-03-01", "2021-03-02", True), [1, 1, 1], True, id="on the day after"),
        pytest.param(("2019-03-01", "2019-03-01", True), [1], True, id="on the day of issue"),
        pytest.param(("2020-02-29", "2021-02-28", True), [1], True, id="29 February, clamped"),
        pytest.param(("2020-02-29", "2021-03-01", False), [1, 1 / 365], False, id="and the day after"),
        pytest.param(("2016-02-29", "2020-02-29", True), [1, 1, 1, 1], True, id="and back in a leap year"),
    ],
)
def test_exposures_worked_out_by_hand(policy, exposures, lapsed):
    years = vinelang.run(EXPOSE, t=policies(policy))
    assert years["exposure"].tolist() == pytest.approx(exposures)
    assert years["policy_year"].tolist() == list(range(1, len(exposures) + 1))
    assert years["event"].tolist() == [False] * (len(exposures) - 1) + [lapsed]


def test_against_a_walk_through_the_calendar():
    rng, until, rows, expected = np.random.default_rng(0), date(2022, 12, 31), [], []
    for number in range(1, 401):
        issued = date(2016, 2, 29) + timedelta(int(rng.choice([0, 1, 31, 306, rng.integers(2800)])))
        ended = issued + relativedelta(years=int(rng.integers(6))) + timedelta(int(rng.choice([0, 1, 200, 365])))
        ended, lapsed = (None, False) if number % 4 == 0 else (ended, number % 4 == 1)
        rows.append((issued, ended, lapsed))
        last = min(ended or until, until)
        for year in range(1, 10):
            opening, closing = (issued + relativedelta(years=each) for each in (year - 1, year))
            event = lapsed and ended <= until and ended <= closing
            if opening < last or event:
                share = 1 if event else (min(last, closing) - opening) / (closing - opening)
                expected.append((number, year, pd.Timestamp(opening), pd.Timestamp(closing), share, event))
            if closing >= last:
                break
    names = ["policy_row", "policy_year", "period_start", "period_end", "exposure", "event"]
    found = vinelang.run(EXPOSE, t=policies(*rows))[names]
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected, columns=names), check_dtype=False)


def test_the_policies_in_force():
    table = policies(
        ("2019-06-30", None, False),
        ("2019-07-01", "2021-07-01", True),
        ("2019-07-01", "2021-06-30", True),
        ("2021-06-30", None, False),
        ("2021-07-01", None, False),
    )
    found = vinelang.run(f"{EXPOSE} at=2021-06-30", t=table)
    assert found[["policy_row", "policy_year"]].to_numpy().tolist() == [[1, 3], [2, 2], [4, 1]]
    assert not {"event", "exposure"} & set(found)
    assert len(vinelang.run("expose start=issued at=2021-06-30", t=table[["issued"]])) == 4


@pytest.mark.parametrize(
    ("row", "code", "words"),
    [
        (("2020-01-01", "2019-01-01", True), EXPOSE, "before the start on 1 row: 2"),
        ((None, None, False), EXPOSE, "start date is missing"),
        (("2020-01-01", None, True), EXPOSE, "end date is missing"),
        (("2020-01-01", None, False), f"{EXPOSE} id=issued", "expose a policy twice"),
        (("2020-01-01", None, False), f"{EXPOSE}\n{EXPOSE}", "already been through"),
        (("2020-01-01", None, False), f"derive exposure=1\n{EXPOSE}", "select -exposure"),
        (("2020-01-01", None, False), f'derive lapsed="Y"\n{EXPOSE}', "write a comparison"),
        (("2020-01-01", None, False), f"derive issued=2020\n{EXPOSE}", "`start` needs dates"),
        (("2020-01-01", None, False), EXPOSE.replace("2022", "2002"), "no policy was in force"),
        (("2020-01-01", None, False), "expose start=issued at=2002-01-01", "no policy is in force"),
        (("2020-01-01", None, False), "expose start=issued end=ended", "needs `event`, `until`"),
    ],
)
def test_bad_files(row, code, words, fault):
    assert words in fault(code, t=policies(("2020-01-01", "2021-05-05", True), row))


def test_too_many_years_are_refused(fault):
    table = policies(*[("2020-01-01", None, False)] * 8000)
    assert "past the limit" in fault(EXPOSE.replace("2022", "9022"), t=table)
