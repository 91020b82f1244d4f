"""Each method's actual-to-expected on the training rows of a real lapse study.

    python benchmarks/lapse_study.py DATA_FOLDER

DATA_FOLDER holds uslapseagent.csv.gz.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import vinelang

MOST_BIAS = 0.01

STUDY = """
load file
derive ended=if(termination.cause == "in-force", none, issue.date + round(duration * 91))
expose start=issue.date end=ended event=(termination.cause == "surrender") until=2008-12-31
"""
CLASSIFIERS = ("logistic", "group_lasso", "naive_bayes", "tan", "cart", "c45", "boosting", "gradient_boosting")
FORESTS = ("bagging(10)", "random_forest(10)", "rotation_forest(3)")


def balance(data):
    session = vinelang.Session(file=data / "uslapseagent.csv.gz")
    years = session.run(STUDY)
    print(f"uslapseagent: {len(years):,} policy years, {years['event'].sum() / years['exposure'].sum():.2%} a year")
    recipes = {"poisson": "regress event ~ . using poisson"}
    recipes |= {name: f"classify event ~ . using {name}" for name in (*CLASSIFIERS, *FORESTS)}
    ratios = []
    for name, recipe in recipes.items():
        ratios.append(session.run(f"m = {recipe}\nexperience event ~ 1 using m")["ae"].item())
        print(f"{name:20} actual-to-expected {ratios[-1]:.4f}", flush=True)
    auc = session.run("validate(classify(event ~ .), folds=5).summary")["auc"].item()
    print(f"held-out AUC of `classify event ~ .`: {auc:.3f}")
    return np.abs(np.array(ratios) - 1).max() <= MOST_BIAS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    return balance(parser.parse_args().folder)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
