"""The tables of docs/benchmarks.md. A run replaces the rows that it measured, and keeps the others."""

import re
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from platform import processor, python_version, system

from benchmarks.speed.cases import Case
from benchmarks.speed.processes import ROOT
from benchmarks.speed.race import Race
from vinelang.parallel import available_cores

PAGE = ROOT / "docs" / "benchmarks.md"
CASE_HEADS = ("Statement", "Input", "`Session`, ms", "Command, s", "Peak, MB", "Fastest peer", "Speed-up", "Loss")


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.2g}" if value < 1 else f"{value:.1f}"


def _by_size(texts: Iterable[str]) -> str:
    return " / ".join(texts)


def key_of(case: Case) -> str:
    return f"| `{case.name}` | {case.input} |"


def row_of(race: Race) -> str:
    speed_ups = [">" * each.is_lower_bound + figure(each.speed_up) for each in race.rivals]
    for size, each in enumerate(race.rivals):
        if size and each.speed_up < race.case.target:
            speed_ups[size] = f"**{speed_ups[size]}**"
    losses = [each.loss for each in race.rivals[1:] if each.loss is not None]
    cells = (
        _by_size(figure(1000 * each.seconds) for each in race.session),
        _by_size(figure(each.seconds) for each in race.commands),
        _by_size(figure(each.megabytes) for each in race.commands),
        ", ".join(dict.fromkeys(_peer_name(each.name) for each in race.rivals[1:])),
        _by_size(speed_ups) + (f" ({figure(race.case.target)})" if speed_ups else ""),
        f"{max(losses):.3f}" if losses else "",
    )
    return f"{key_of(race.case)} {' | '.join(cells)} |"


def _peer_name(peer: str) -> str:
    library, name = peer.split(":")
    return f"{library} `{name.partition('_')[0]}`" if library in ("R", "Weka") else library


def machine() -> str:
    cpu = Path("/proc/cpuinfo")
    details = cpu.read_text() if cpu.exists() else ""
    model = found[1] if (found := re.search(r"model name\s*: (.*)", details)) else processor()
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "pandas", "scikit-learn"))
    vectors = " with AVX-512" * ("avx512f" in details)
    return f"{available_cores()} cores of {model}{vectors}; {system()}, Python {python_version()}, {libraries}."


def table(heads: tuple[str, ...], keys: Iterable[str], new_rows: Iterable[str]) -> str:
    """For each key, the new row that starts with it, or else the page's."""
    rows = [*new_rows, *PAGE.read_text("utf-8").splitlines()]
    found = (next((row for row in rows if row.startswith(key)), None) for key in keys)
    return "\n".join([f"| {' | '.join(heads)} |", "|---" * len(heads) + "|", *filter(None, found)])


def rewrite(blocks: Mapping[str, str]) -> None:
    """Put each block between the page's marks `<!-- name -->` and `<!-- end -->`."""
    text = PAGE.read_text("utf-8")
    for name, block in blocks.items():
        before, mark, rest = text.partition(f"<!-- {name} -->\n")
        text = f"{before}{mark}{block}\n{rest[rest.index('<!-- end -->') :]}"
    PAGE.write_text(text, "utf-8")
