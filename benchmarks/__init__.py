"""Run one as `python -m benchmarks.NAME` from the checkout. Each prints Markdown tables."""
