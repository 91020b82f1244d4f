"""Robust regression and covariance estimation on plain arrays.

Nothing is imported here, so that `settings` and `scatter` load without Numba.
"""
