"""Findings about packages, drivers and settings."""
