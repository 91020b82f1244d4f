"""The arrays that the tree kernels work on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vinelang.estimation.arrays import Floats, Integers

# An entry of a sorted column holds a key, which orders the values, above the row's number.
ROW_BITS = 32
ROW_MASK = 2**ROW_BITS - 1
MISSING_KEY = 2**31 - 1
MISSING = -1


class Tree(NamedTuple):
    """An entry per node, the root first. A node's children stand together, somewhere after it.

    A leaf has no `branches`. A numeric split sends values up to `threshold` down its first branch. A categorical one
    looks the code up in `routes`, from `first_route`. A missing value, or a level that has no route, goes down every
    branch, each taking its `share`. `table` has a column per class: weights while the tree grows, outputs afterwards.
    """

    column: Integers
    threshold: Floats
    branches: Integers
    first_child: Integers
    first_route: Integers
    share: Floats
    gain: Floats
    table: Floats
    routes: NDArray[np.int32]


class Sample(NamedTuple):
    """`columns` is (k, n)."""

    columns: Floats
    levels: Integers
    labels: Integers


class Growth(NamedTuple):
    """How to grow. `features` columns are drawn for each split, and more until one of them gains.

    Without `gini` the impurity is entropy. Without `subsets` each level gets a branch. `gain_ratio` brings all of
    C4.5's rules for choosing a split.
    """

    gini: bool = False
    subsets: bool = False
    gain_ratio: bool = False
    min_leaf: float = 2.0
    features: int = 2**31
    depth: int = 2**31


class Segments(NamedTuple):
    """A stack of the open nodes' rows. `entries` lists the same rows again for each numeric column, sorted by it."""

    rows: Integers
    weights: Floats
    entries: Integers


class Scratch(NamedTuple):
    # By row.
    weight: Floats
    branch: NDArray[np.int32]
    # By place in a sorted column, by cut, or by level.
    sorted_weight: Floats
    sorted_label: Integers
    running: Floats
    cut: Integers
    left: Floats
    class_left: Floats
    purity: Floats
    level_table: Floats
    # By branch, after one for the rows that take all.
    offset: Integers
    cursor: Integers
    # By column. `sorted_as` is a numeric column's place in the entries, and `last_below` its best cut's among them.
    sorted_as: Integers
    last_below: Integers
    drawn: Integers
    gain: Floats
    split_entropy: Floats
    routes: NDArray[np.int32]


class Walk(NamedTuple):
    """Work space for sending rows down a tree."""

    # By row.
    rows: Integers
    spare: Integers
    branch: Integers
    weights: Floats
    # By node.
    frames: Integers
    cursor: Integers
    waiting: Integers
    waiting_weight: Floats
