"""Leaks under names and lines that would be markup, if a report let them."""

import time

import tensorflow as tf
from common import SECONDS

kept = {"<b>@you</b>": []}
secret_values = tf.fill([250, 250], 987654.0)
deadline = time.time() + SECONDS
api_token = "hunter2-in-source"
while time.time() < deadline:
    list(kept.values())[0].append(secret_values + 0)  # </script><img src=//x onerror=alert(1)> ```
    time.sleep(0.02)
