"""Naive Bayes and its tree-augmented form."""
