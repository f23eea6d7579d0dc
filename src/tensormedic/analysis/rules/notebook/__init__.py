"""Findings about what a notebook keeps."""
