"""Save a model of each kind that has no file in this folder yet, with its scores for rows.csv.

A file that exists is never written again: later releases must go on reading it.
"""

from pathlib import Path

import vinelang

FOLDER = Path(__file__).parent
TERMS = "cliff*moneyness + bins(duration, 3) + spline(account_value, 2) + factor(version) + I(total_benefit / 1000)"
SMALL = ("bagging", "boosting", "random_forest", "rotation_forest", "gradient_boosting")
PLAIN = ("logistic", "group_lasso", "naive_bayes", "tan", "cart", "c45", "knn")
RECIPES = {
    **{name: f"classify lapse ~ {TERMS} using {name}" for name in PLAIN},
    **{name: f"classify lapse ~ {TERMS} using {name}(trees=3)" for name in SMALL},
    **{
        name: f"regress log(death_benefit) ~ log(account_value) + moneyness using {name}"
        for name in ("OLS", "LTS", "MM")
    },
    "poisson": f'regress (lapse == "Y") ~ {TERMS} using poisson exposure=(duration + 1) / 10',
}

if __name__ == "__main__":
    for name, recipe in RECIPES.items():
        if not (file := FOLDER / f"{name}.vmodel").exists():
            code = f"simulate annuities(400)\nm = {recipe}\nsave m to=file\nsave predict(m, on=load(rows)) to=scores"
            vinelang.run(code, file=file, rows=FOLDER / "rows.csv", scores=file.with_suffix(".csv"))
