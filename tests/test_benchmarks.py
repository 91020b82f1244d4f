"""The benchmarks cover the language and still run. Their times are no business of the tests."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from vinelang.verbs import LIBRARY

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def test_every_verb_and_method_has_a_case():
    from benchmarks.speed.cases import CASES

    words = {word for cases in CASES.values() for case in cases for word in re.findall(r"\w+", case.script)}
    assert [name for name in [*LIBRARY.verbs, *LIBRARY.methods] if name not in words] == []


def test_a_case_runs_through_each_interface_and_agrees_with_its_peer(tmp_path):
    from benchmarks.speed import page
    from benchmarks.speed.cases import CASES
    from benchmarks.speed.processes import Peers
    from benchmarks.speed.race import run_race

    case = next(each for each in CASES["Tables"] if each.script == "aggregate sector")
    folders = case.input.sized((30, 10), (40, 10), (50, 20)).folders(tmp_path, seed=0)
    race = run_race("Tables", case, folders, Peers((sys.executable,), Path()), with_commands=True)
    assert len(race.session) == len(race.commands) == 3
    assert [each.loss for each in race.rivals] == pytest.approx([1, 1, 1])
    assert page.row_of(race).count(" | ") == len(page.CASE_HEADS) - 1


def test_the_command_explains_itself():
    usage = subprocess.check_output([sys.executable, "-m", "benchmarks.speed", "--help"], cwd=ROOT, text=True)
    assert "--weka" in usage
