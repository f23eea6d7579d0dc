"""A report for a terminal, a browser, a bug tracker or a script. Private."""
