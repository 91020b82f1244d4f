"""Nesterov's optimal first-order method, on either side of the min-max form of the problem."""

from dataclasses import replace

import numpy as np

from vinelang.estimation.arrays import Floats
from vinelang.estimation.sparse.problem import Problem, Solution, inverse, log_determinant

_STEPS_BETWEEN_GAPS = 10


def accelerated_dual(problem: Problem, start: Floats, tolerance: float, iterations: int) -> Solution:
    """Projected gradient steps with momentum on log det W, which the primal's own curvature makes smooth."""
    best = problem.from_dual(start, 0)
    dual = ahead = start
    momentum, length, done = 1.0, float(np.linalg.eigvalsh(start)[0]) ** 2, 0
    while best.gap > tolerance and done < iterations:
        done += 1
        if (height := log_determinant(ahead)) == -np.inf:
            ahead, momentum, height = dual, 1.0, log_determinant(dual)
        gradient = inverse(ahead)
        length *= 1.25
        while True:
            moved = problem.feasible(ahead + length * gradient)
            step = moved - ahead
            promised = height + np.vdot(gradient, step) - np.vdot(step, step) / (2 * length)
            if log_determinant(moved) >= promised - 1e-13 * (1 + abs(height)):
                break
            length /= 2
        if np.vdot(step, moved - dual) < 0:  # the momentum points downhill
            momentum = 1.0
        following = (1 + (1 + 4 * momentum**2) ** 0.5) / 2
        ahead = moved + (momentum - 1) / following * (moved - dual)
        dual, momentum = moved, following
        if done % _STEPS_BETWEEN_GAPS == 0 or done == iterations:
            best = min(best, problem.from_dual(dual, done), key=lambda solution: solution.gap)
    return replace(best, iterations=done)


def smoothed_primal(problem: Problem, start: Floats, tolerance: float, iterations: int) -> Solution:
    """The four steps of Nesterov (2005) on the primal, whose penalty is smoothed to within half the tolerance."""
    target, bounds, p = problem.target, problem.bounds, len(start)
    # The answer's eigenvalues lie between these, since its inverse is feasible and tr(start X) <= p.
    lowest = 1 / (np.linalg.eigvalsh(target)[-1] + bounds.sum(axis=1).max())
    highest = p / np.linalg.eigvalsh(start)[0]
    smoothing = tolerance / p**2
    lipschitz = 1 / lowest**2 + bounds.max() ** 2 / smoothing
    best = problem.from_dual(start, 0)
    point = highest * np.eye(p)
    gradients, done = np.zeros((p, p)), 0
    while best.gap > tolerance and done < iterations:
        dual = target + bounds * np.clip(bounds * point / smoothing, -1, 1)
        gradient = dual - inverse(point)
        gradients += (done + 1) / 2 * gradient
        values, vectors = np.linalg.eigh(point - gradient / lipschitz)
        near = (vectors * np.clip(values, lowest, highest)) @ vectors.T
        values, vectors = np.linalg.eigh(np.eye(p) / highest + gradients / (lipschitz * highest**2))
        far = (vectors / np.clip(values, 1 / highest, 1 / lowest)) @ vectors.T
        point = (2 * far + (done + 1) * near) / (done + 3)
        point = (point + point.T) / 2
        done += 1
        if done % _STEPS_BETWEEN_GAPS == 0 or done == iterations:
            # Smoothing leaves no exact zeros: an entry is one if its multiplier is strictly inside the bounds.
            sparse = np.where((bounds == 0) | (bounds * np.abs(point) >= smoothing), point, 0.0)
            found = problem.certified(sparse, problem.feasible(inverse(point)), done)
            best = min(best, found, key=lambda solution: solution.gap)
    return replace(best, iterations=done)
