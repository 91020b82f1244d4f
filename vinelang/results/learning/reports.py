"""What the summary of a fitted model shows."""

from collections.abc import Iterator, Sequence

import pandas as pd

from vinelang.display.long_names import with_short_labels
from vinelang.display.summary import Grid
from vinelang.errors import counted, listing
from vinelang.learning.models.fitted import Fitted, Linear

_FORMATS = {"estimate": ".4g", "std_error": ".3g", "z": ".2f", "t": ".2f", "p_value": ".4f", "importance": ".1%"}
_RATIOS = ["odds_ratio", "odds_low", "odds_high", "rate_ratio", "ratio_low", "ratio_high"]
_FORMATS |= dict.fromkeys((*_RATIOS, "low", "high"), ".4g")
_MOST_LINES = 12
TO_KEEP_TERMS = "More rows may keep some terms, or a small fixed lambda, as in `group_lasso(0.01)`"


def findings(fitted: Fitted, parts: Sequence[str]) -> Iterator[str | Grid]:
    if "tuning" in parts:
        yield _choice(fitted.table("tuning"))
    if "selected" in parts:
        for verb, part in (("Kept", "selected"), ("Dropped", "dropped")):
            terms = fitted.table(part)["term"].tolist()
            yield f"{verb} {counted(len(terms), 'term')}{': ' if terms else ''}{listing(terms, 30)}"
        if fitted.table("selected").empty and not fitted.encoder.terms.offsets:
            yield f"So the model is the base rate. {TO_KEEP_TERMS}"
    if fitted.target is None:
        yield _regression_figures(fitted)
    if "coefficients" in parts:
        table = with_short_labels(readable_coefficients(fitted).set_index("term"), 32)
        shown = table[table["estimate"] != 0] if "path" in parts else table
        # Only so much fits in 80 columns: an interval, or beside the name of a class the standard error.
        spare = ["z", *(("odds_low", "odds_high") if "class" in table else () if "low" in table else ("std_error",))]
        yield Grid(shown.drop(columns=spare, errors="ignore"), _FORMATS, most_rows=60)
        yield from _references(fitted)
        return
    if "rules" in parts:
        yield from _rules(fitted.table("rules"))
    if "edges" in parts:
        yield Grid(fitted.table("edges"))
    importance = fitted.table("importance").set_index("term")
    if len(used := importance[importance["importance"] > 0]):
        yield Grid(used.head(_MOST_LINES), _FORMATS)


def readable_coefficients(fitted: Fitted) -> pd.DataFrame:
    """With ratios, an amount's row is for a step of its own size: "premium per 1,000"."""
    table = fitted.table("coefficients")
    ratios = table.columns.intersection(_RATIOS)
    if ratios.empty or "units" not in fitted.tables:  # an older file has none
        return table
    units = table["term"].map(dict(fitted.table("units").itertuples(index=False))).astype(float).fillna(1)
    return table.assign(
        term=table["term"] + [f" per {unit:,.0f}" if unit > 1 else "" for unit in units],
        **{name: table[name] * units for name in table.columns.intersection(["estimate", "std_error"])},
        **{name: table[name] ** units for name in ratios},
    )


def _references(fitted: Fitted) -> Iterator[str]:
    assert isinstance(fitted.predictor, Linear)
    terms = fitted.table("selected")["term"].tolist() if "selected" in fitted.tables else fitted.encoder.terms.names
    if levels := fitted.predictor.design.references(terms):
        yield f"Reference levels: {listing(levels, 30)}"
    if fitted.target and not fitted.target.is_binary:
        yield f"Reference class: {fitted.target.class_names[0]}"


def _choice(tuning: pd.DataFrame) -> str:
    *settings, loss = tuning.columns[: tuning.columns.get_loc("sd")]
    chosen = tuning[tuning["chosen"]].iloc[0]
    values = [f"{name}={chosen[name]:{'' if isinstance(chosen[name], str) else '.4g'}}" for name in settings]
    return (
        f"Chose {', '.join(values)}, the simplest of {len(tuning)} settings whose cross-validated "
        f"{loss.replace('_', ' ')} is at most {chosen['limit']:.4f} (the best is {tuning[loss].min():.4f})"
    )


def _regression_figures(fitted: Fitted) -> str:
    if fitted.method == "poisson":
        dispersion = fitted.figures["scale"] ** 2
        return f"Deviance {fitted.figures['objective']:,.1f}; dispersion {dispersion:.3g}, where the intervals assume 1"
    text = f"Residual scale {fitted.figures['scale']:.4g}"
    if "rows" not in fitted.tables:
        return text
    rows = fitted.table("rows")
    flagged = rows.index[rows["outlier"]].tolist()
    return f"{text}; flagged {len(flagged):,} of {counted(len(rows), 'row')}: {listing(flagged, 15)}".removesuffix(": ")


def _rules(rules: pd.DataFrame) -> Iterator[str]:
    """As lines of text, since a grid would cut the conditions short."""
    yield f"{counted(len(rules), 'rule')}{'; those with the most rows' if len(rules) > _MOST_LINES else ''}:"
    for rule, verdict, rows, *rates in rules.nlargest(_MOST_LINES, "rows").itertuples(index=False):
        chance = f"{rules.columns[-1]} = {rates[1]:.1%}" if len(rates) == 2 else f"p = {max(rates):.1%}"
        yield f"  {rule} -> {verdict} ({counted(round(rows), 'row')}, {chance})"
