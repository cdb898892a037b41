"""Ways to spend a budget, one per file."""
