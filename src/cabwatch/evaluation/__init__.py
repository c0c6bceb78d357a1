"""Metrics, intervals, corruptions and event scores."""
