"""Writes a recording's folder. docs/recording.md gives the format."""

RUN_FILE = "run.jsonl"
STDERR_FILE = "stderr.log"
# Once the first file is full, these two take turns, so the start and the end both survive.
STDERR_LATER_FILES = ("stderr-earlier.log", "stderr-end.log")
PAGE_FILE = "report.html"
