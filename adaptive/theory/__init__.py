"""Exact probabilities and bounds."""
