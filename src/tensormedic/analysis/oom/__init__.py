"""Reads a failed allocation, and finds why it failed."""
