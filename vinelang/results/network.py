"""The result of `network`: a risk model that is also a graph."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pandas as pd

from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, counted
from vinelang.estimation.arrays import Integers
from vinelang.estimation.sparse import settings
from vinelang.estimation.sparse.chordal import perfect_order, recursive_model
from vinelang.estimation.sparse.network import NetworkFit
from vinelang.estimation.sparse.path import pairs_of
from vinelang.estimation.sparse.problem import inverse, partial_correlations
from vinelang.estimation.sparse.solve import component_labels
from vinelang.results.network_spec import NetworkSpec
from vinelang.results.result import once, part
from vinelang.results.risk import RiskModel
from vinelang.runtime.calls import Invocation
from vinelang.runtime.table import attributes_for
from vinelang.runtime.values import CURRENT_KINDS, Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EQUATION_COLUMNS = ["response", "term", "estimate"]
_MOST_TRACES = 150


class NetworkModel(RiskModel):
    kind = Kind.NETWORK
    spec: NetworkSpec

    def __init__(self, call: Invocation, base: RiskModel, spec: NetworkSpec, colour: str | None) -> None:
        self._base, self._colour, self._assets = base, colour, call.current.get(Kind.ASSETS)
        super().__init__(call, base.table, spec)
        self._fits_read |= base.fits_read()

    def _rebuild(self) -> None:
        super()._rebuild()
        self._attributes = attributes_for(self.table, self._assets)
        if self._colour is not None:
            if self._attributes is None:
                message = f"colouring by `{self._colour}` needs asset attributes"
                raise InputError(message, CURRENT_KINDS[Kind.ASSETS], about="colour")
            self._attributes.attribute(self._colour)

    @once
    def fit(self) -> NetworkFit:
        base, spec = self._base, self.spec
        same_rows = base.table is self.table and (base.spec.window, base.spec.end) == (spec.window, spec.end)
        start = base.fit() if same_rows and not spec.starts_from_sample else None
        if spec.compiled:
            self._output.expect_kernels()
        return spec.fit(self.sample().frame.to_numpy(), self.assets(), self._jobs, start)

    @property
    def _rule(self) -> settings.Rule:
        return self.spec.settings.rho

    @property
    def _strength(self) -> str:
        """The column of `edges` that the graph is about."""
        marginal = isinstance(self._rule, settings.Threshold) and self._rule.of == "covariance"
        return "correlation" if marginal else "partial"

    def _edge_columns(self) -> list[str]:
        frequency = ["frequency"] if isinstance(self._rule, settings.Stability) else []
        return list(dict.fromkeys(["first", "second", "partial", self._strength, *frequency]))

    @part
    def precision(self) -> pd.DataFrame:
        fit = self.fit()
        return self._square(inverse(fit.covariance) if self.spec.settings.factors else fit.sparse_precision)

    @part
    def edges(self) -> pd.DataFrame:
        choice, names = self.fit().choice, np.array(self.assets(), object)
        first, second = np.nonzero(np.triu(choice.links))
        strongest = np.argsort(-np.abs(choice.links[first, second]).round(12), kind="stable")
        first, second = first[strongest], second[strongest]
        values = {"partial": partial_correlations(choice.precision), self._strength: choice.links}
        if choice.frequency is not None:
            values["frequency"] = choice.frequency
        ends = {"first": pd.array(names[first], "str"), "second": pd.array(names[second], "str")}
        return pd.DataFrame(ends | {name: matrix[first, second] for name, matrix in values.items()})

    @part
    def rho(self) -> float:
        return self.fit().choice.rho

    @part
    def gap(self) -> float:
        return self.fit().choice.gap

    @part
    def path(self) -> pd.DataFrame:
        if isinstance(self._rule, settings.Threshold):
            raise InputError("a `threshold` has no path of rho", "leave out `threshold`, and give `rho=` if you wish")
        return pd.DataFrame(self.fit().path.figures)

    @part
    def components(self) -> pd.Series:
        labels = component_labels(self.fit().choice.links != 0)
        by_size = np.argsort(-np.bincount(labels), kind="stable")
        return self.by_asset(np.argsort(by_size)[labels] + 1, "component")  # type: ignore[arg-type]

    @once
    def _perfect_order(self) -> list[tuple[int, Integers]] | None:
        return perfect_order(self.fit().choice.links != 0)

    @part
    def chordal(self) -> bool:
        return self._perfect_order() is not None

    @part
    def equations(self) -> pd.DataFrame:
        if self._strength != "partial":
            raise InputError("a graph of correlations has no recursive linear model", "use `of=precision`")
        if (order := self._perfect_order()) is None:
            hint = "a larger rho may give a chordal graph; the part `chordal` tells"
            raise InputError("the graph is not chordal, so no recursive linear model has its edges", hint)
        names, rows = self.assets(), []
        for response, parents, slopes, noise in recursive_model(inverse(self.fit().sparse_precision), order):
            rows += [(names[response], names[parent], slope) for parent, slope in zip(parents, slopes, strict=True)]
            rows.append((names[response], "(noise sd)", noise))
        return pd.DataFrame(rows, columns=_EQUATION_COLUMNS)

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...] | None:
        if part == "components":
            return (self.assets(),)
        columns = {"edges": self._edge_columns(), "equations": _EQUATION_COLUMNS}
        return (None, columns[part]) if part in columns else super().axes(part)

    def as_frame(self) -> pd.DataFrame:
        return self.edges

    @property
    def _title(self) -> str:
        return f"Network: {self.spec.description.removeprefix('network ')}"

    def _size(self) -> str:
        edges, p = self.edges[self._strength], len(self.assets())
        return f"{counted(len(edges), 'edge')} of {p * (p - 1) // 2:,} possible, {(edges < 0).sum():,} negative"

    def report(self) -> Summary:
        choice, edges = self.fit().choice, self.edges
        body: list[str | Grid] = [*self.basis()]
        if not isinstance(self._rule, settings.Threshold):
            body.append(
                f"rho {choice.rho:.4g}; duality gap {choice.gap:.1e} after {counted(choice.iterations, 'step')}"
            )
        shape = f"{counted(self.components.max(), 'component')}; {'chordal' if self.chordal else 'not chordal'}"
        body += [f"{self._size()}; {shape}", *self._remarks()]
        if len(edges):
            formats = {"partial": ".3f", "correlation": ".3f", "frequency": ".0%"}
            body += ["The strongest edges:", Grid(edges.head(10), formats)]
        return Summary(self._title, body)

    def _remarks(self) -> list[str]:
        fit, remarks = self.fit(), []
        choice, tolerance = fit.choice, self.spec.settings.tolerance
        thresholded = isinstance(self._rule, settings.Threshold)
        if self.edges.empty:
            remedy = "a lower threshold" if thresholded else "a smaller rho, or `rho=cv`,"
            remarks.append(f"The graph is empty: {remedy} may give edges.")
        if isinstance(self._rule, settings.Criterion | settings.CrossValidation | settings.Stability):
            if choice.rho == fit.grid[0]:
                remarks.append("rho is at the high end of its grid.")
            if choice.rho == fit.grid[-1]:
                remarks.append(
                    "rho is at the low end of its grid, so the data may support still more edges. "
                    "For the main ones alone, use `rho=stability` or a larger number."
                )
        if isinstance(self._rule, settings.Criterion) and choice.path is not None:
            least = fit.grid[choice.path.figures[self._rule.name].argmin()]
            if least != choice.rho:
                remarks.append(
                    f"The criterion is least at rho {least:.4g}, but only because the penalty shrinks the edges: "
                    "refitted, denser graphs score far better, so the choice was made among those."
                )
        if choice.gap > tolerance:
            remarks.append(
                f"The solver stopped at its limit of steps, short of the tolerance {tolerance:g}. "
                + ("Allow more, or use `solver=coordinate`." if self._by_nesterov else "Use a larger rho or tolerance.")
            )
        if choice.shrinkage < 1:
            remarks.append(
                "The thresholded matrix was not safely positive definite, so the risk model has its edges at "
                f"{choice.shrinkage:.0%} of their size."
            )
        return remarks

    @property
    def _by_nesterov(self) -> bool:
        return isinstance(self.spec.settings.solver, settings.Nesterov)

    def _groups(self) -> pd.Series | None:
        """The attribute that colours the nodes, by asset."""
        column = self._attributes.find(self._colour or "sector") if self._attributes else None
        if self._attributes is None or column is None:
            return None
        groups = self._attributes.frame[column].reindex(self.assets())
        return groups if groups.notna().any() else None

    def draw_graph(self, figure: Figure) -> None:
        from vinelang.display.network_graph import draw_network

        rho = "" if np.isnan(self.rho) else f"rho {self.rho:.3g}; "
        links = self._square(self.fit().choice.links)
        draw_network(figure, links, self._groups(), self._title, f"{rho}{self._size()}. {self.basis()[0]}")

    def draw_path(self, figure: Figure) -> None:
        from vinelang.display.network_charts import path_chart

        path, partials, names = self.path, self.fit().path.partials, self.assets()
        strength = np.abs(pairs_of(self.fit().choice.links)) + 1e-3 * abs(partials).max(axis=0).toarray().ravel()
        shown = np.argsort(-strength, kind="stable")[:_MOST_TRACES]
        first, second = (ends[shown] for ends in np.triu_indices(len(names), 1))
        pairs = [f"{names[a]}, {names[b]}" for a, b in zip(first, second, strict=True)]
        traces = pd.DataFrame(partials[:, shown].toarray(), path["rho"], pairs)
        criterion = getattr(self._rule, "name", next(iter(self.fit().choice.figures), "ebic"))
        path_chart(figure, traces, path.set_index("rho")[["edges", criterion]], self.rho, self._title, self.basis()[0])

    def write_graphml(self, stream: BinaryIO) -> None:
        from vinelang.data.graphml import write_graphml

        nodes, edges = self.components.to_frame(), self.edges
        if self._attributes is not None:
            nodes = nodes.join(self._attributes.frame.rename(columns={"component": "component (attribute)"}))
        strength = edges[self._strength]
        signs = np.where(strength < 0, "negative", "positive")
        write_graphml(nodes, edges.assign(weight=strength.abs(), sign=signs), stream)
