"""Seeded arithmetic that leaks. It prints its pid first, and a digest of all its work last."""

import hashlib
import os
import random
import time

STEPS = 350


def train(each_step=lambda step: None):
    print(os.getpid(), flush=True)
    chance, digest, kept = random.Random(1), hashlib.sha256(), []
    for step in range(STEPS):
        batch = b"%r" % chance.random() * 20000
        kept.append(batch)
        digest.update(batch[:64])
        each_step(step)
        time.sleep(0.02)
    print(digest.hexdigest(), flush=True)
    return kept


if __name__ == "__main__":
    train()
