"""Classifiers and regressions as results of the language."""
