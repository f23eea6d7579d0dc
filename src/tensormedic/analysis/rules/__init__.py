"""One file per finding id. Its docstring is its page, and hearings.py says where it is asked."""
