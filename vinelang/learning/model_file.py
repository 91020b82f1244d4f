"""The `.vmodel` format: a NumPy `.npz` archive of numeric arrays and one JSON text. Nothing in it is code."""

import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from vinelang.errors import InputError
from vinelang.learning.classifiers import Arrays, Classifier, restore_classifier
from vinelang.learning.encoder import Encoder, Variable
from vinelang.learning.formula import Factor, Terms
from vinelang.learning.inputs import Column, Inputs
from vinelang.learning.linear_design import Design
from vinelang.learning.models.cases import Target
from vinelang.learning.models.fitted import WITHOUT_KERNELS, Fitted, Linear

FORMAT, VERSION = "vinelang model", 1
MAX_BYTES = 4 * 2**30

_HEADER = "model.json"
_PER_ROW = "rows"  # a table of the training rows, which stay with their owner
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)


def write_model(stream: BinaryIO, fitted: Fitted, context: Mapping[str, Any]) -> None:
    """`context` is whatever else the caller needs back, as JSON."""
    predictor, terms = fitted.predictor, fitted.encoder.terms
    if not isinstance(predictor, Linear | Classifier):
        message = "a host's classifier cannot be saved, since a model file holds no code"
        raise InputError(message, "save its predictions, or use one of vinelang's own methods")
    tables = {name: fitted.table(name) for name in (*fitted.tables, "importance") if name != _PER_ROW}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "method": fitted.method,
        "settings": dict(fitted.settings),
        "target": fitted.target and asdict(fitted.target),
        "variables": [asdict(each) for each in fitted.encoder.variables],
        "terms": [[terms.factors.index(factor) for factor in term] for term in terms.terms],
        "intercept": terms.intercept,
        "offsets": len(terms.offsets),
        "tables": {name: _table_as_json(table) for name, table in tables.items()},
        "figures": dict(fitted.figures),
        "notes": fitted.notes,
        "shift": fitted.shift,
        "context": context,
    }
    if isinstance(predictor, Linear):
        header["design"] = {"means": predictor.design.means, "gappy": predictor.design.gappy}
    arrays = {"coefficients": predictor.coefficients} if isinstance(predictor, Linear) else predictor.arrays()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(_HEADER, "w") as member:
            member.write(json.dumps(header).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_model(path: Path, before_kernels: Callable[[], None] = lambda: None) -> tuple[Fitted, dict[str, Any]]:
    """The model and its context."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f'"{path}" unpacks to more than {MAX_BYTES >> 30} GB', "save a smaller model")
            header = json.loads(archive.read(_HEADER))
            if header["format"] != FORMAT:
                raise not_a_model(path)
            if header["version"] > VERSION:
                message = f'"{path}" has format version {header["version"]}, and this vinelang reads up to {VERSION}'
                raise InputError(message, "upgrade vinelang, or fit and save the model again with this one")
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            arrays = {name.removesuffix(".npy"): np.load(archive.open(name), allow_pickle=False) for name in names}
        if "design" not in header and header["method"] not in WITHOUT_KERNELS:
            before_kernels()
        return _fitted(header, arrays), header["context"]
    except InputError:
        raise
    except _DAMAGE:
        raise not_a_model(path) from None


def not_a_model(path: Path) -> InputError:
    message = f'"{path}" is not a saved vinelang model, or it is damaged or cut off'
    return InputError(message, 'copy it again, or write it anew with `save model to="name.vmodel"`')


def _fitted(header: Mapping[str, Any], arrays: Arrays) -> Fitted:
    variables = tuple(
        Variable(**_frozen({**each, "factor": Factor(**_frozen(each["factor"]))})) for each in header["variables"]
    )
    factors = tuple(each.factor for each in variables)
    terms = tuple(tuple(factors[position] for position in term) for term in header["terms"])
    encoder = Encoder(Terms(terms, header["intercept"], factors[len(factors) - header["offsets"] :]), variables)
    fitted = Fitted(
        header["method"],
        header["settings"],
        encoder,
        Linear(Design(encoder, **_frozen(header["design"])), arrays["coefficients"])
        if "design" in header
        else restore_classifier(header["method"], arrays),
        header["target"] and Target(**_frozen(header["target"])),
        {name: _table_from_json(**table) for name, table in header["tables"].items()},
        header["figures"],
        tuple(header["notes"]),
        float(header.get("shift", 0)),
    )
    if isinstance(linear := fitted.predictor, Linear) and len(linear.coefficients) != linear.design.starts[-1]:
        raise ValueError("the coefficients do not match the terms")
    # Scoring one empty row shows that the pieces fit together.
    scores = fitted.predict(Inputs({factor.source: Column(np.array([np.nan])) for factor in factors}, 1))
    if scores.shape[1] != (len(fitted.target.classes) if fitted.target else 1):
        raise ValueError("the classes do not match the arrays")
    return fitted


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _table_as_json(table: pd.DataFrame) -> dict[str, Any]:
    cells = table.astype(object).where(table.notna() & ~table.isin([np.inf, -np.inf]), None)
    labels = None if table.index.name is None else {"name": table.index.name, "data": table.index.tolist()}
    return {"columns": cells.to_dict("list"), "labels": labels}


def _table_from_json(columns: Mapping[str, Any], labels: Mapping[str, Any] | None) -> pd.DataFrame:
    return pd.DataFrame(columns, labels and pd.Index(**labels))
