"""Covariance selection: sparse inverse covariances, after Banerjee, El Ghaoui and d'Aspremont."""
