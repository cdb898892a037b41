"""Metrics from logs, statistics, charts and pages."""
