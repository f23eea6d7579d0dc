"""Recording from within the user's process. Private, and in Python 3.6 syntax.

The analysis needs Python 3.10 and several libraries, so it runs in a helper process.
"""
