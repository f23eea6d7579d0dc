"""Writes 44 MB of log lines to stderr, and prints the seconds that it took."""

import sys
import time

LINE = (
    "2026-01-01 12:00:00.123456: W tensorflow/core/x.cc:12] step loss=0.123456 accuracy=0.98 %s\n"
)

began = time.perf_counter()
for _ in range(400000):
    sys.stderr.write(LINE % "some more words here")
print(time.perf_counter() - began)
