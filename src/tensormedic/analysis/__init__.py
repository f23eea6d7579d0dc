"""Pure functions from a recording to a report. Private."""
