"""Bytes to upright RGB frames with timestamps."""
