"""Undoes the formats in which other programs wrap a log."""
