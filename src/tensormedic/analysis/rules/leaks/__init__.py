"""Findings about memory that keeps growing."""
