"""Diagnoses a recorded run, merges its workers, and compares two runs."""
