"""Summaries as text, and pictures."""
