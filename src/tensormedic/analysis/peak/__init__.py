"""Explains the highest point of a run: what it was made of, and what would lower it."""
