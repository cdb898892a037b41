"""Validated settings, and the wiring of names to parts."""
