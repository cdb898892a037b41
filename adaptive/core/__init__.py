"""Votes, money, settings and errors: what every other layer shares."""
