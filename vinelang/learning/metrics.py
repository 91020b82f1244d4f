"""How good probabilities are. They have a column per class; with two classes, the second is the event."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from vinelang.estimation.arrays import Flags, Floats, Integers

LIFT_SHARE = 0.1

_CALIBRATION_BINS = 10
_SMALLEST_PROBABILITY = 1e-15


class Gains(NamedTuple):
    """Going down the rows from the most likely event: the share so far of all rows, of events and of the others."""

    rows: Floats
    events: Floats
    others: Floats

    @classmethod
    def of(cls, scores: Floats, is_event: Flags, weights: Floats) -> Gains:
        ranks = np.unique(-scores, return_inverse=True)[1]
        totals = [np.append(0, np.bincount(ranks, weights * among).cumsum()) for among in (True, is_event, ~is_event)]
        return cls(*(total / total[-1] for total in totals))

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.events, self.others))

    def lift(self, share: float | Floats = LIFT_SHARE) -> Floats:
        """How many times more events this top share of the rows holds than a random one."""
        return np.asarray(np.interp(share, self.rows, self.events) / share)


@dataclass(frozen=True, eq=False)
class Scored:
    probabilities: Floats
    labels: Integers
    weights: Floats

    def rows(self, index: Flags) -> Scored:
        return Scored(self.probabilities[index], self.labels[index], self.weights[index])

    def _mean(self, values: Floats | Flags) -> float:
        return float(values @ self.weights / self.weights.sum())

    @cached_property
    def _own(self) -> Floats:
        return np.take_along_axis(self.probabilities, self.labels[:, None], axis=1)[:, 0]

    @property
    def error(self) -> float:
        return self._mean(self.probabilities.argmax(axis=1) != self.labels)

    @property
    def log_loss(self) -> float:
        return self._mean(-np.log(np.maximum(self._own, _SMALLEST_PROBABILITY)))

    @property
    def brier(self) -> float:
        """Half the squared distance from the truth, which for two classes is the event's squared error."""
        return self._mean(((self.probabilities**2).sum(axis=1) - 2 * self._own + 1) / 2)

    @property
    def actual_to_expected(self) -> float:
        """Of the event, among two classes."""
        return self._mean(self.labels == 1) / (self._mean(self.probabilities[:, 1]) or np.nan)

    def cost(self, costs: Floats) -> float:
        """The mean cost of the cheapest decisions, where `costs` is that of mistaking a row of each class."""
        return self._mean(costs[self.labels] * ((self.probabilities * costs).argmax(axis=1) != self.labels))

    @property
    def _events(self) -> range:
        """With more than two classes, each is the event in turn."""
        classes = self.probabilities.shape[1]
        return range(classes == 2, classes)

    @cached_property
    def gains(self) -> list[Gains]:
        marks = {event: self.labels == event for event in self._events}
        return [
            Gains.of(self.probabilities[:, event], is_event, self.weights)
            for event, is_event in marks.items()
            if is_event.any() and not is_event.all()
        ]

    def measures(self, costs: Floats | None = None) -> dict[str, float]:
        return {
            "error": self.error,
            "auc": float(np.mean([each.auc for each in self.gains] or np.nan)),
            "log_loss": self.log_loss,
            "brier": self.brier,
            "lift": float(np.mean([each.lift() for each in self.gains] or np.nan)),
            **({} if costs is None else {"cost": self.cost(costs)}),
        }

    def calibration(self) -> pd.DataFrame:
        """The mean probability against the observed rate, in tenths of the rows by probability."""
        chances = np.concatenate([self.probabilities[:, event] for event in self._events])
        happened = np.concatenate([self.labels == event for event in self._events])
        weights = np.tile(self.weights, len(self._events))
        edges = np.quantile(chances, np.arange(1, _CALIBRATION_BINS) / _CALIBRATION_BINS)
        bins = np.unique(np.searchsorted(edges, chances), return_inverse=True)[1]
        mass = np.bincount(bins, weights)
        return pd.DataFrame(
            {
                "bin": np.arange(1, len(mass) + 1),
                "rows": np.bincount(bins),
                "predicted": np.bincount(bins, weights * chances) / mass,
                "observed": np.bincount(bins, weights * happened) / mass,
            }
        )
