"""The recipe of `network`: from the names in a script to the settings that the estimator takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np

from vinelang.data.columns import require_column
from vinelang.errors import InputError, counted
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import Scatter
from vinelang.estimation.sparse import settings
from vinelang.estimation.sparse.network import NetworkFit, fit_network, require_width
from vinelang.estimation.sparse.reduction import sample_scatter
from vinelang.results.covariance import CovarianceSpec
from vinelang.results.risk import RiskSpec
from vinelang.runtime.values import Method, spell

_SETTINGS: dict[str, Any] = {
    **{name: partial(settings.Criterion, name) for name in settings.CRITERIA},
    "cv": settings.CrossValidation,
    "stability": settings.Stability,
    "level": settings.Level,
    "threshold": settings.Threshold,
    "coordinate": settings.Coordinate,
    "nesterov": settings.Nesterov,
}


@dataclass(frozen=True, kw_only=True)
class NetworkSpec(RiskSpec):
    """`zeros` are kept by name, since the columns differ from one window of a backtest to the next."""

    base: RiskSpec
    settings: settings.Settings
    zeros: tuple[tuple[str, str], ...]

    @property
    def compiled(self) -> bool:
        thresholded = isinstance(self.settings.rho, settings.Threshold)
        return self.base.compiled or (isinstance(self.settings.solver, settings.Coordinate) and not thresholded)

    @property
    def starts_from_sample(self) -> bool:
        return isinstance(self.base, CovarianceSpec) and self.base.method == "sample"

    def check(self, columns: Sequence[str], used: Sequence[str]) -> None:
        self.base.check(columns, used)
        require_width(len(used))
        for pair in self.zeros:
            for name in pair:
                require_column(name, columns)
        if self.settings.factors >= len(used):
            message = f"{counted(len(used), 'column')} cannot spare {counted(self.settings.factors, 'factor')}"
            raise InputError(message, "take out fewer factors than there are columns", about="factors")

    def fit(self, values: Floats, names: Sequence[str], jobs: int = 1, start: Scatter | None = None) -> NetworkFit:
        """`start` is the base model's fit to `values`, if that is at hand."""
        position = {name: at for at, name in enumerate(names)}
        zeros = tuple((position[a], position[b]) for a, b in self.zeros if a in position and b in position)
        # `covariance sample` refuses a singular matrix, which a network can take.
        estimate = partial(sample_scatter if self.starts_from_sample else self.base.fit, names=names)
        chosen = replace(self.settings, zeros=zeros)
        return fit_network(values, chosen, estimate, start=start, rows=self._worth(len(values)), jobs=jobs)

    def _worth(self, rows: int) -> float | None:
        """How many equally weighted rows an exponentially weighted covariance is worth."""
        if not (isinstance(self.base, CovarianceSpec) and self.base.method == "ewma"):
            return None
        weights = 0.5 ** (np.arange(rows) / dict(self.base.settings)["halflife"])
        return float(weights.sum() ** 2 / (weights @ weights))


def spec_from(
    base: RiskSpec,
    options: Mapping[str, Any],
    written: Sequence[str],
    *,
    window: int | None,
    end: datetime | None,
    seed: int,
) -> NetworkSpec:
    """`options` are those of the verb, of which the script gave the `written` ones."""
    zeros = tuple((str(first), str(second)) for first, second in options["zeros"] or ())
    shown = {name: options[name] for name in written if name not in ("baseline", "rho", "zeros")}
    shown |= {name: value for name, value in (("window", window), ("end", end)) if value is not None}
    words = [
        spell(options["baseline"]) if options["baseline"] else f"rho={spell(options['rho'])}",
        *(f"{name}={spell(value)}" for name, value in shown.items()),
        *([f"with {counted(len(zeros), 'zero')}"] if zeros else []),
    ]
    return NetworkSpec(
        description=f"network {' '.join(words)} using {base.description}".replace('"', ""),
        window=window or base.window,
        end=end or base.end,
        base=base,
        zeros=zeros,
        settings=settings.Settings(
            rho=_setting(options["baseline"] or options["rho"]),
            solver=_setting(options["solver"]),
            diagonal=options["diagonal"],
            tolerance=options["tolerance"],
            factors=options["factors"],
            seed=seed,
        ),
    )


def _setting(value: Method | float) -> Any:
    return _SETTINGS[value.name](**value.settings) if isinstance(value, Method) else float(value)
