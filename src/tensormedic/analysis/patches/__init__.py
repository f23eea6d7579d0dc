"""Writes patches: edits to the user's source that cure a finding."""
