"""The machine, seen from outside the user's process. Private."""
