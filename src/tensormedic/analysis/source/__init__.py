"""Answers questions about the user's source, from its syntax tree."""
