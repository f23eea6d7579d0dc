"""Writes the code that a fix suggests."""
