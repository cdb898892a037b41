"""Ways to turn votes into labels, one per file."""
