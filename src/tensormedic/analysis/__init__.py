"""Pure functions from a recording, a log or an environment to a report. Private.

The stages are detect, measure, classify and word. docs/development.md describes them.
"""
