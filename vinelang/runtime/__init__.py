"""Signatures and the interpreter. Nothing here imports a backend before data is at hand."""
