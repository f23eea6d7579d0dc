"""All code that runs in the user's Python: 3.6 syntax and the standard library only. Private."""
