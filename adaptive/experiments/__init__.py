"""Runs, comparisons and what is built on them."""
