"""Reads a recording into memory. Private."""
