"""A linear limit by name, before it meets any assets. This module needs no NumPy, so that checking is quick."""

from dataclasses import dataclass
from typing import Literal

Sense = Literal["<=", ">=", "=="]


@dataclass(frozen=True)
class Term:
    """`factor` times the weight of an asset or a group, or the weighted mean of a numeric attribute.

    `prefers` settles a name that is both an asset and a group. `attribute` says whose group it is.
    """

    name: str
    factor: float = 1.0
    prefers: Literal["asset", "group"] | None = None
    attribute: str | None = None


@dataclass(frozen=True)
class Each:
    """`factor` times the weight of each group of an attribute, or of each member of a list, in turn."""

    over: str | tuple[str, ...]
    factor: float = 1.0


@dataclass(frozen=True)
class Limit:
    """The sum of `terms`, compared with `value`. `text` is how it was written."""

    text: str
    terms: tuple[Term | Each, ...]
    sense: Sense
    value: float
