"""Whatever the manual shows must run."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vinelang
from vinelang.cli.reference import reference_page
from vinelang.runtime.host import summary_of
from vinelang.runtime.values import Value
from vinelang.verbs import LIBRARY

ROOT = Path(__file__).parents[1]
PAGES = {page.relative_to(ROOT).as_posix(): page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}
BLOCKS = {
    name: re.findall(r"```(vine|python)\n(.*?)```", page.read_text("utf-8"), re.S) for name, page in PAGES.items()
}
TUTORIALS = [name for name in PAGES if name.startswith("docs/tutorials/")]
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


@pytest.fixture
def office(desk):
    """The desk, with simulated policies.csv and next_month.csv besides."""
    rng, rows = np.random.default_rng(3), 650
    age, years, channel = rng.integers(25, 80, rows), rng.integers(1, 15, rows), rng.choice(["agent", "web"], rows)
    chance = 1 / (1 + np.exp(0.05 * (age - 35) + 0.1 * years - 1.2 * (channel == "web")))
    policies = pd.DataFrame({"age": age, "years": years, "premium": rng.lognormal(6, 0.5, rows).round(2)})
    policies = policies.assign(channel=channel, lapse=np.where(rng.random(rows) < chance, "yes", "no"))
    policies[:600].to_csv("policies.csv", index=False)
    policies[600:].drop(columns="lapse").to_csv("next_month.csv", index=False)
    return desk


def run_blocks(blocks, cli):
    """Run the blocks in order. Each script must print or write, and write every file that it names."""
    namespace = {}
    for language, code in blocks:
        if language == "python":
            exec(compile(code, "<docs>", "exec"), namespace)
            continue
        status, out, err = cli(code)
        assert status == 0, err
        written = re.findall(r'\bto="([^"]+)"', code)
        assert out or written, code
        assert all(Path(file).stat().st_size for file in written)


@pytest.mark.parametrize("page", [name for name in PAGES if BLOCKS[name] and name not in TUTORIALS])
def test_code_in_the_docs(cli, office, page):
    run_blocks(BLOCKS[page], cli)


def robust_is_calmer_than_equal_weights():
    summary = pd.read_csv("summary.csv", index_col=0)
    assert summary.loc["naive", "volatility_gap_low"] > 0
    assert (summary["sharpe_gap_low"] * summary["sharpe_gap_high"]).max() <= 0
    assert pd.read_csv("orders.csv")["amount"].clip(lower=0).sum() == pytest.approx(250_000)


def strong_edges_stay_within_sectors():
    strongest = pd.read_csv("edges.csv").head(10)
    assert (strongest["first"].str[:3] == strongest["second"].str[:3]).all()


def policies_in_the_money_score_lower():
    policies = pd.read_csv("simulated_policies.csv")
    scored = pd.read_csv("scores.csv").merge(policies, on="policy")
    assert len(scored) == (policies["ended"].fillna("9999") > "2019-12-31").sum()
    means = scored.groupby("moneyness")["probability"].mean()
    assert means["in"] < means["out"] / 2


CLAIMS = {
    "allocation": robust_is_calmer_than_equal_weights,
    "network": strong_edges_stay_within_sectors,
    "lapse": policies_in_the_money_score_lower,
}


@pytest.mark.parametrize("page", TUTORIALS)
def test_a_tutorial_goes_from_an_empty_folder_to_a_report(cli, page):
    practice, (_, job), *others = BLOCKS[page]
    run_blocks([practice], cli)
    assert len(job.splitlines()) <= 10
    status, _, err = cli(job, "--report", "out.html")
    assert status == 0, err
    assert re.search("<table.*<(img|svg)|<(img|svg).*<table", Path("out.html").read_text("utf-8"), re.S)
    run_blocks(others, cli)
    CLAIMS[PAGES[page].stem]()


@pytest.mark.parametrize("page", PAGES)
def test_links_and_images_in_the_docs(page):
    found = re.findall(r'(?:\]\(|<img [^>]*?src=")(?!https?:|#)([^)#"\s]+)', PAGES[page].read_text("utf-8"))
    assert [target for target in found if not (PAGES[page].parent / target).exists()] == []
