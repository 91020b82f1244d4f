import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vinelang
from vinelang.verbs import LIBRARY

SAVED = Path(__file__).parent / "saved"
KINDS = [name for verb in ("classify", "regress") for name in LIBRARY.verbs[verb].slot_named["using"].choice_named]


@pytest.mark.parametrize("kind", KINDS)
def test_files_of_earlier_releases_score_as_they_did(kind):
    session = vinelang.Session(file=SAVED / f"{kind}.vmodel", rows=SAVED / "rows.csv")
    assert f"using {kind}" in " ".join(str(session.run("load file")).split())
    pd.testing.assert_frame_equal(session.run("predict on load(rows)"), pd.read_csv(SAVED / f"{kind}.csv"), rtol=1e-9)


def test_every_kind_scores_the_same_in_a_new_process(policies, cli, folder):
    policies.assign(key=[f"K{row}" for row in policies.index]).to_csv("t.csv", index=False)
    saving, loading = ['load "t.csv"', "let cut = 50"], ['load "t.csv"']
    for kind in KINDS:
        using = f"{kind}(3)" if kind.endswith(("forest", "ing")) else kind
        left = "regress premium" if kind.isupper() or kind == "poisson" else "classify (lapse == 1)"
        saving += [f"m = {left} ~ . + I(age > cut) using {using}", f'save m to="{kind}.vmodel"']
        saving += [f'save predict(m) to="{kind}.before.csv"']
        loading += [f'save predict(load("{kind}.vmodel")) to="{kind}.after.csv"']
    assert cli("\n".join(saving))[0] == 0
    subprocess.run([sys.executable, "-m", "vinelang", "run", "-"], input="\n".join(loading), text=True, check=True)
    for kind in KINDS:
        assert (folder / f"{kind}.after.csv").read_text() == (folder / f"{kind}.before.csv").read_text()
        assert pd.read_csv(f"{kind}.after.csv").columns[0] == "key"


@pytest.mark.parametrize("using", ["group_lasso", "logistic", "c45", "tan screen=group_lasso"])
def test_parts_and_the_summary_survive(using, policies, folder):
    session = vinelang.Session(t=policies)
    session.run(f'm = classify lapse ~ . using {using} folds=3 on t\nsave m to="m.vmodel"\nk = load "m.vmodel"')
    assert str(session["k"]) == str(session["m"])
    assert all(session["k"].part(part.name).equals(session["m"].part(part.name)) for part in session["m"].parts)


def rewritten(changes=(), members=()):
    with zipfile.ZipFile(SAVED / "logistic.vmodel") as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    contents["model.json"] = json.dumps(json.loads(contents["model.json"]) | dict(changes))
    with zipfile.ZipFile("m.vmodel", "w") as archive:
        for name, content in (contents | dict(members)).items():
            archive.writestr(name, content)


def test_cut_off_damaged_and_foreign_files(folder, fault):
    whole = (SAVED / "c45.vmodel").read_bytes()
    flipped = whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]
    np.savez("arrays.npz", a=np.ones(3))
    for content in (
        b"",
        whole[:10],
        whole[:-30],
        flipped,
        b"a,b\n1,2\n",
        pickle.dumps({}),
        Path("arrays.npz").read_bytes(),
    ):
        (folder / "m.vmodel").write_bytes(content)
        assert "not a saved vinelang model" in fault('load "m.vmodel"')
    for changes in ({"format": "other"}, {"terms": [[0]]}, {"context": {}}, {"variables": None}):
        rewritten(changes)
        assert "not a saved vinelang model" in fault('load "m.vmodel"')
    np.save("objects.npy", np.array([{}], dtype=object))
    rewritten(members={"coefficients.npy": Path("objects.npy").read_bytes()})
    assert "not a saved vinelang model" in fault('load "m.vmodel"')


def test_a_later_version_is_refused(folder, fault):
    rewritten({"version": 2})
    assert "upgrade vinelang" in fault('load "m.vmodel"')


def test_a_saved_model_cannot_be_validated(fault):
    assert "cannot be fitted again" in fault("load file\nvalidate", file=SAVED / "c45.vmodel")
