"""Findings about RAM and its limits."""
