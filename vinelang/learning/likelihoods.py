"""The likelihoods of logistic and Poisson regression, and the means that their scores give."""

from itertools import combinations_with_replacement

import numpy as np

from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.linear_algebra import Matrix, gram

_LARGEST_SCORE, _WIDEST_OFFSET = 300, 100
_LEAST_LOG_ODDS = -35


def class_probabilities(scores: Floats) -> Floats:
    """(n, classes), from the log odds of each class but the first. None is ever exactly 0 or 1."""
    odds, _ = _odds_against_likeliest(scores.T)
    return (odds / odds.sum(axis=0)).T


def _odds_against_likeliest(scores: Floats) -> tuple[Floats, Floats]:
    """With a row for each class; and the likeliest one's score."""
    odds = np.zeros((len(scores) + 1, scores.shape[1]))
    odds[1:] = scores
    odds -= (top := odds.max(axis=0))
    return np.exp(odds.clip(_LEAST_LOG_ODDS, 0, out=odds), out=odds), top


def rates_of(scores: Floats) -> Floats:
    return np.exp(np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE))


class Logistic:
    """For two or more classes. The first is the reference."""

    def __init__(self, labels: Integers, classes: int, weights: Floats, offset: Floats) -> None:
        self.weights, self.offset = weights, offset
        self._happened = (labels == np.arange(1, classes)[:, None]).astype(float)

    def guess(self) -> tuple[Floats, Floats]:
        shares = (self._happened @ self.weights + 0.5) / (self.weights.sum() + 0.5 * len(self._happened) + 0.5)
        return np.log(shares / (1 - shares.sum()))[:, None], np.diag(shares) - np.outer(shares, shares)

    def evaluated(self, scores: Floats) -> tuple[float, Floats, Floats]:
        odds, losses = _odds_against_likeliest(scores)
        totals = odds.sum(axis=0)
        chances = odds[1:] / totals
        for own in self._happened * scores:
            losses -= own
        losses += np.log(totals, out=totals)
        slopes = chances - self._happened
        slopes *= self.weights
        return float(losses @ self.weights), slopes, chances

    def hessian(self, matrix: Matrix, scores: Floats, means: Floats) -> Floats:
        count, width, weights = len(means), matrix.shape[1], self.weights
        if max(scores.max(), -scores.min()) > -_LEAST_LOG_ODDS:
            # The floor under a far row's odds would lend it a curvature that grows with its distance squared.
            top, second = -np.sort(-np.vstack([scores, np.zeros(len(weights))]), axis=0)[:2]
            weights = weights / np.maximum((second - top) / _LEAST_LOG_ODDS, 1) ** 2
        blocks = np.empty((count, width, count, width))
        for one, other in combinations_with_replacement(range(count), 2):
            sign, rest = (1, 1 - means[one]) if one == other else (-1, means[other])
            blocks[one, :, other] = blocks[other, :, one] = sign * gram(matrix, weights * means[one] * rest)
        return blocks.reshape(count * width, -1)

    def worst_move(self, moves: Floats) -> float:
        return float(np.max(moves.max(axis=0, initial=0) - (self._happened * moves).sum(axis=0)))


class TwoClasses(Logistic):
    """Half the work. Its means are the chances of the class that did not happen, which give the same Hessian."""

    def __init__(self, labels: Integers, weights: Floats, offset: Floats) -> None:
        super().__init__(labels, 2, weights, offset)
        self._signs = 1 - 2 * self._happened
        self._signed_weights = self._signs * weights

    def evaluated(self, scores: Floats) -> tuple[float, Floats, Floats]:
        against, loss = scores * self._signs, 0.0
        if max(against.max(), -against.min()) > -_LEAST_LOG_ODDS:
            loss = np.maximum(against[0] + _LEAST_LOG_ODDS, 0) @ self.weights
            against.clip(_LEAST_LOG_ODDS, -_LEAST_LOG_ODDS, out=against)
        misses = np.exp(against, out=against)
        misses /= (totals := misses + 1)
        loss += np.log(totals, out=totals)[0] @ self.weights
        return float(loss), np.multiply(misses, self._signed_weights, out=totals), misses


class Poisson:
    """With a log link. `offset` holds the logarithm of the exposure, and the loss is half the deviance."""

    def __init__(self, counts: Floats, offset: Floats) -> None:
        if not counts.any():
            raise InputError("the rows to fit hold no event", "give it rows with events")
        if (span := np.ptp(offset)) > _WIDEST_OFFSET:
            message = f"the offset spans {span:,.0f}, which is too much for the logarithm of an exposure"
            raise InputError(message, "write `offset(log(x))`, or `exposure=x`")
        self.weights, self.offset, self._counts = np.ones(len(counts)), offset, counts
        self._perfect = np.log(counts + (counts == 0))

    def guess(self) -> tuple[Floats, Floats]:
        """The counts, drawn halfway to the overall rate."""
        exposure = rates_of(self.offset)
        means = (self._counts + exposure * (self._counts.sum() / exposure.sum())) / 2
        return np.log(means)[None], np.array([[self._counts.mean()]])

    def evaluated(self, scores: Floats) -> tuple[float, Floats, Floats]:
        means = rates_of(scores)
        slopes = means - self._counts
        losses = self._perfect - np.minimum(scores[0], _LARGEST_SCORE)
        losses *= self._counts
        losses += slopes[0]
        return float(losses.sum()), slopes, means

    def hessian(self, matrix: Matrix, scores: Floats, means: Floats) -> Floats:
        return gram(matrix, means[0])

    def worst_move(self, moves: Floats) -> float:
        return float(max(moves.max(), np.max(-moves * (self._counts > 0))))
