"""The exports of labelling platforms, one per file."""
