"""Readers for the files that users bring, and writers for those that they get."""
