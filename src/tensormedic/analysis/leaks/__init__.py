"""Detects growth, and measures how much of it each cause explains."""
