"""Frozen pretrained parts, and the cache of what they find."""
