"""Findings about how a job takes its cards."""
