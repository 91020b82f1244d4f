"""A fitted model to a `.vmodel` file, and back."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import BinaryIO, Self

import pandas as pd

from vinelang.errors import InputError
from vinelang.learning.model_file import not_a_model, read_model, write_model
from vinelang.learning.models.fitted import Fitted
from vinelang.results.learning.models import Card, Model
from vinelang.runtime.calls import Invocation
from vinelang.runtime.table import Table

# These describe the training rows, which a file does not hold.
_NOT_SAVED = ("residuals", "outliers")


class SavedModel(Model):
    """It scores and describes itself, but has no table and cannot be fitted again."""

    def __init__(self, call: Invocation, origin: str, fitted: Fitted, card: Card) -> None:
        super().__init__(call, Table(pd.DataFrame(), origin))
        self._fitted, self.target = fitted, fitted.target
        verb = call.context.library.verbs["regress" if fitted.target is None else "classify"]
        self._describe(card, verb.parts)
        self.exports = verb.exports

    def fit(self) -> Fitted:
        return self._fitted

    def refuse_if_stale(self, current: Table | None, *hints: str) -> None:
        """It has no table of its own to mistake."""

    def on(self, table: Table) -> Self:
        raise InputError(
            "a saved model cannot be fitted again", "score a table with `predict`, or write the recipe anew"
        )


def save_model(stream: BinaryIO, model: Model) -> None:
    card = replace(model.card, parts=[name for name in model.card.parts if name not in _NOT_SAVED])
    write_model(stream, replace(model.fit(), notes=tuple(model.notes())), asdict(card))


def load_model(call: Invocation, path: Path) -> SavedModel:
    fitted, context = read_model(path, call.context.output.expect_kernels)
    try:
        return SavedModel(call, str(path), fitted, Card(**context))
    except TypeError:
        raise not_a_model(path) from None
