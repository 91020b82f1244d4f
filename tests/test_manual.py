"""Whatever the manual shows must run."""

import re
from pathlib import Path

import pytest

import vinelang
from vinelang.cli.reference import reference_page
from vinelang.runtime.host import summary_of
from vinelang.runtime.values import Value
from vinelang.verbs import LIBRARY

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    f"{page.name}:{number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"```(vine|python)\n(.*?)```", page.read_text("utf-8"), re.S), 1)
}
SIGNATURES = [*LIBRARY.verbs.values(), *LIBRARY.methods.values(), *LIBRARY.functions.values()]
PRELUDE = 'load "prices.csv"\nassets "sectors.csv"\nreturns benchmark=SP500\n'


@pytest.mark.parametrize("signature", [each for each in SIGNATURES if each.example], ids=lambda each: each.name)
def test_the_example_of_each_signature(cli, desk, signature):
    on_prices = signature.name == "returns"
    status, out, err = cli(('load "prices.csv"\n' if on_prices else PRELUDE) + signature.example)
    assert status == 0, err
    assert out


@pytest.mark.parametrize("verb", [each for each in LIBRARY.verbs.values() if each.parts], ids=lambda each: each.name)
def test_a_result_has_the_parts_that_its_signature_names(desk, verb):
    result = vinelang.run(PRELUDE + verb.example)
    assert isinstance(result, Value)
    assert summary_of(result).title
    assert [part.name for part in verb.parts if not hasattr(type(result), part.name)] == []


def test_help_knows_every_signature(cli):
    status, out, _ = cli("help\n" + "\n".join(f"help {each.name}" for each in SIGNATURES))
    assert status == 0
    assert all(verb.example and " ".join(verb.doc.split()[:3]) in out for verb in LIBRARY.verbs.values())


def test_the_reference_page_is_current():
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == reference_page(), "run `make reference`"


@pytest.mark.parametrize("name", BLOCKS)
def test_code_in_the_docs(cli, desk, name):
    language, code = BLOCKS[name]
    if language == "python":
        exec(compile(code, name, "exec"), {})
    else:
        status, _, err = cli(code)
        assert status == 0, err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_docs(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("script", sorted((ROOT / "examples").rglob("*.vine")), ids=lambda path: path.stem)
def test_every_example_script_checks(cli, script):
    status, _, err = cli(script.read_text("utf-8"), command="check")
    assert status == 0, err
