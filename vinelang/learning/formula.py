"""The right side of a formula, as plain data."""

from collections.abc import Collection
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Factor:
    """One variable of a term. `source` names its input; `coding` is "plain", "factor", "bins" or "spline".

    `size` is a count of bins or a spline's degrees of freedom, and `edges` are bins' edges if they were given.
    """

    name: str
    source: str
    coding: str = "plain"
    size: int = 0
    edges: tuple[float, ...] = ()


Term = tuple[Factor, ...]


def term_name(term: Term) -> str:
    return ":".join(factor.name for factor in term)


@dataclass(frozen=True)
class Terms:
    """Main effects come before interactions."""

    terms: tuple[Term, ...]
    intercept: bool = True
    offsets: tuple[Factor, ...] = ()

    @property
    def names(self) -> list[str]:
        return [term_name(term) for term in self.terms]

    @property
    def factors(self) -> list[Factor]:
        """Each factor once, the offsets last."""
        return [*dict.fromkeys(factor for term in self.terms for factor in term), *self.offsets]

    def only(self, names: Collection[str]) -> Terms:
        return replace(self, terms=tuple(term for term in self.terms if term_name(term) in names))
