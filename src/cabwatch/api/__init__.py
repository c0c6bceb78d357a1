"""Whole jobs, joined from the parts. Each command calls one function here."""
