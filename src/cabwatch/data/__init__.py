"""Labelled frames and spans: one reader a format, splits and leak checks."""
