"""Probabilities over time to events. The policy is pure: no clock, no I/O."""
