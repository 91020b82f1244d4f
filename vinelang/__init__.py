"""vinelang: a small declarative language for robust covariances and backtested portfolios."""

__version__ = "0.1.0"
