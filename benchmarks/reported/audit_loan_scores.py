"""Score loan applications and write an audit trail."""
import json
import logging
import logging.handlers
import os
import queue
import tempfile
import time

import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(0)


def audit_log(path):
    channel = queue.Queue()
    listener = logging.handlers.QueueListener(channel, logging.FileHandler(path))
    log = logging.getLogger("audit")
    log.addHandler(logging.handlers.QueueHandler(channel))
    log.setLevel(logging.INFO)
    log.propagate = False
    return log, listener


model = keras.Sequential([
    keras.Input((32,)),
    keras.layers.Dense(64, activation="relu"),
    keras.layers.Dense(1, activation="sigmoid"),
])
with tempfile.TemporaryDirectory() as folder:
    log, listener = audit_log(os.path.join(folder, "audit.log"))
    print("scoring")
    approved, deadline = 0, time.time() + SECONDS
    while time.time() < deadline:
        applications = rng.normal(size=(64, 32)).astype("float32")
        scores = np.asarray(model(applications))[:, 0]
        for row, score in zip(applications, scores):
            log.info("score %.4f for %s", score, json.dumps(row.tolist()))
        approved += int((scores > 0.5).sum())
print("%d approved" % approved)
