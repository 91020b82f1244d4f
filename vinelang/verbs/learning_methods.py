"""The methods of `classify`, and `tune`, which may stand for any of their settings."""

import math
from dataclasses import replace
from typing import Any

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Bounds, Signature, Slot
from vinelang.runtime.values import Kind, Method, is_known, spell

MAX_CANDIDATES = 1_000

_START = "simulate annuities(600)\nclassify lapse ~ . using "

TUNE = Signature(
    "tune",
    "Choose a setting by cross-validation: the simplest value within one standard error of the best.",
    (Slot("values", "The values to try.", (Kind.NUMBER, Kind.NAME), positional=True, many=True),),
    example=f"{_START}knn(k=tune(5, 15, 25))",
)


def values_to_try(setting: Any) -> list[Any]:
    return setting.settings["values"] if isinstance(setting, Method) else [setting]


def _verify_settings(call: Invocation, **settings: Any) -> None:
    tuned = {
        name: values_to_try(each) for name, each in settings.items() if isinstance(each, Method) and is_known(each)
    }
    for name, values in tuned.items():
        slot = call.signature.slot_named[name]
        if not values:
            raise InputError("`tune` has no value to try", "list some, as in `tune(5, 10, 20)`", about="tune")
        for value in values:
            is_number = not isinstance(value, str)
            if not (
                slot.bounds.admit(value) if is_number and slot.kinds else value in slot.choice_named and not slot.kinds
            ):
                words = [each for each in slot.choices if isinstance(each, str)]
                hint = f"give {slot.bounds if slot.kinds else ' or '.join(words)}"
                raise InputError(f"`{name}` cannot be {spell(value)}", hint, about="tune")
    if (count := math.prod(map(len, tuned.values()))) > MAX_CANDIDATES:
        raise InputError(f"this tunes {count:,} settings, past the limit of {MAX_CANDIDATES:,}", "try fewer values")


def _setting(name: str, doc: str, default: Any, low: float, high: float, whole: bool = True) -> Slot:
    return Slot(name, doc, (Kind.NUMBER,), (TUNE,), default, Bounds(low, high, whole), positional=True)


def _trees(default: int) -> Slot:
    return _setting("trees", "How many trees.", default, 1, 10_000)


def _learner(name: str, doc: str, *slots: Slot, example: str = "") -> Signature:
    return Signature(name, doc, slots, f"{_START}{name}{example}", verify=_verify_settings)


_MIN_LEAF = _setting("min_leaf", "The fewest rows in a leaf.", 2, 1, 1_000_000)
_LAMBDA = _setting("lambda", "The penalty. `cv` tunes it along the whole path.", "cv", 0, 1000, whole=False)

GROUP_LASSO = _learner(
    "group_lasso",
    "Logistic regression that keeps or drops each term as a whole. For two classes.",
    replace(_LAMBDA, choices=("cv", TUNE)),
    example="(lambda=0.02)",
)
LEARNERS = (
    GROUP_LASSO,
    _learner("logistic", "Logistic regression by maximum likelihood, with odds ratios and their intervals."),
    _learner("naive_bayes", "Takes the terms as independent within each class."),
    _learner(
        "tan",
        "Tree-augmented naive Bayes: each term may depend on one other.",
        Slot("score", "What an edge must pay for.", (), ("aic", "mdl", "entropy", TUNE), "aic", positional=True),
        example="(score=mdl)",
    ),
    _learner(
        "cart",
        "A tree of binary Gini splits, pruned by cost and complexity.",
        _MIN_LEAF,
        _setting("folds", "The folds that choose how far to prune.", 5, 2, 100),
    ),
    _learner(
        "c45",
        "A tree by gain ratio, with a branch per level and pessimistic pruning.",
        _setting("confidence", "A smaller one prunes more.", 0.25, 1e-6, 0.5, whole=False),
        _MIN_LEAF,
    ),
    _learner(
        "knn", "The vote of the nearest rows.", _setting("k", "How many neighbours.", 17, 1, 10_000), example="(k=9)"
    ),
    _learner("bagging", "Pruned trees on bootstrap samples.", _trees(50), example="(trees=10)"),
    _learner("boosting", "AdaBoost on stumps.", _trees(125), example="(trees=50)"),
    _learner(
        "random_forest",
        "Trees on bootstrap samples, each split chosen among a few random terms.",
        _trees(125),
        _setting("features", "How many terms a split may choose from; by default ln(p) + 1.", None, 1, 10_000),
        example="(trees=25)",
    ),
    _learner(
        "rotation_forest",
        "C4.5 trees on principal components of random groups of columns.",
        _trees(50),
        _setting("group", "How many columns are rotated together.", 3, 1, 100),
        example="(trees=10)",
    ),
    _learner(
        "gradient_boosting",
        "Histogram gradient boosting, the modern baseline.",
        _trees(100),
        _setting("rate", "The share of each tree that is added.", 0.1, 1e-4, 1, whole=False),
        example="(trees=30)",
    ),
)


def grid_of(method: Method) -> dict[str, list[Any]]:
    """The values to try for each setting that the backend does not choose itself."""
    slots = next(each for each in LEARNERS if each.name == method.name).slot_named
    return {
        name: [int(value) if slots[name].bounds.whole else value for value in values_to_try(setting)]
        for name, setting in method.settings.items()
        if setting not in (None, "cv")
    }
