"""How good an answer is, lower being better. One function judges both sides, from the input's folder."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

RHO = 0.1


def _returns(folder: Path) -> np.ndarray:
    return pd.read_csv(folder / "data.csv", index_col=0).to_numpy()


def checksum(_folder: Path, answer: np.ndarray) -> float:
    """For work that has one right answer, or whose answer is its own objective."""
    return float(np.nansum(np.abs(answer)))


def geometric_mean(_folder: Path, log_objectives: np.ndarray) -> float:
    return float(np.exp(log_objectives.mean()))


def misranked(folder: Path, chances: np.ndarray) -> float:
    """One less the AUC on held-out policies."""
    return 1 - roc_auc_score(pd.read_csv(folder / "test.csv").lapse == "yes", chances)


def penalised_likelihood(folder: Path, precision: np.ndarray) -> float:
    correlation = np.corrcoef(_returns(folder).T)
    x = precision.reshape(correlation.shape)
    return np.vdot(correlation, x) + RHO * np.abs(x).sum() - np.linalg.slogdet(x).logabsdet


def volatility(folder: Path, weights: np.ndarray) -> float:
    return (_returns(folder) @ weights).std()


def risk_per_return(folder: Path, weights: np.ndarray) -> float:
    return volatility(folder, weights) / (_returns(folder) @ weights).mean()


def inverse_return(folder: Path, weights: np.ndarray) -> float:
    return 1 / (_returns(folder) @ weights).mean()


def tail_loss(folder: Path, weights: np.ndarray) -> float:
    earned = np.sort(_returns(folder) @ weights)
    return -earned[: len(earned) // 20].mean()


def risk_spread(folder: Path, weights: np.ndarray) -> float:
    contributions = weights * (np.cov(_returns(folder).T) @ weights)
    return contributions.max() / contributions.min()
