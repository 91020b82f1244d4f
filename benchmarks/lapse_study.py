"""A million simulated policies through `expose` and `experience`, and every method's fit to a real study.

    python benchmarks/lapse_study.py [DATA_FOLDER]

The million go from a CSV file to a saved table in a new process, so the time includes starting up and loading.
With DATA_FOLDER, which holds uslapseagent.csv.gz, it also gives each method's actual-to-expected on its training rows.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import vinelang

POLICIES = 1_000_000
MOST_SECONDS, MOST_GIGABYTES, MOST_BIAS = 10, 4, 0.01

MILLION = """
load "policies.csv"
expose start=issued end=ended event=(cause == "lapse") until=2024-12-31 id=policy
save experience(event ~ policy_year + product, weights=sum_assured, expected=5%) to="experience.csv"
"""
STUDY = """
load file
derive ended=if(termination.cause == "in-force", none, issue.date + round(duration * 91))
expose start=issue.date end=ended event=(termination.cause == "surrender") until=2008-12-31
"""
CLASSIFIERS = ("logistic", "group_lasso", "naive_bayes", "tan", "cart", "c45", "boosting", "gradient_boosting")
FORESTS = ("bagging(10)", "random_forest(10)", "rotation_forest(3)")


def simulated_policies(count):
    rng = np.random.default_rng(0)
    issued = np.datetime64("2000-01-01") + rng.integers(25 * 365, size=count)
    ended = issued + rng.exponential(365 / 0.07, count).astype(int)
    has_ended = ended <= np.datetime64("2024-12-31")
    columns = {
        "policy": np.char.add("P", np.arange(count).astype(str)),
        "issued": issued,
        "ended": np.where(has_ended, ended, np.datetime64("NaT")),
        "cause": np.where(has_ended, rng.choice(["lapse", "death"], count, p=[5 / 7, 2 / 7]), "in force"),
        "product": rng.choice(["term", "whole life", "endowment", "universal"], count),
        "sex": rng.choice(["F", "M"], count),
        "channel": rng.choice(["agent", "bank", "direct"], count),
        "age": rng.integers(20, 70, count),
        "sum_assured": rng.lognormal(11, 1, count).round(-3),
        "premium": rng.lognormal(6, 0.5, count).round(2),
    }
    return pd.DataFrame(columns)


def million():
    with tempfile.TemporaryDirectory() as folder:
        simulated_policies(POLICIES).to_csv(Path(folder) / "policies.csv", index=False)
        start = time.perf_counter()
        command = [sys.executable, "-m", "vinelang", "run", "-", "--quiet"]
        subprocess.run(command, input=MILLION, text=True, cwd=folder, check=True)
        seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        table = pd.read_csv(Path(folder) / "experience.csv")
    gigabytes = usage.ru_maxrss * 1024 / 1e9
    print(f"{POLICIES:,} policies, {table['events'].sum():,} lapses in {len(table)} segments")
    print(f"{seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU (target {MOST_SECONDS} s)")
    print(f"{gigabytes:.2f} GB (target {MOST_GIGABYTES} GB)")
    return seconds < MOST_SECONDS and gigabytes < MOST_GIGABYTES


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
    parser.add_argument("folder", type=Path, nargs="?")
    data = parser.parse_args().folder
    return all([million(), data is None or balance(data)])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
