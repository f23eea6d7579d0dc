"""Seeded arithmetic that leaks. It prints its pid first, and a digest of all its work last.

It takes STEPS steps, or goes on until the probe writes the record that AWAITED describes.
"""

import hashlib
import os
import random
import sys
import time

sys.path.append(os.path.dirname(os.path.abspath(__file__)))  # python -I leaves it out
import until

STEPS, AWAITED = int(os.environ.get("STEPS", 350)), os.environ.get("AWAITED", "").split()


def train(each_step=lambda step: None):
    print(os.getpid(), flush=True)
    chance, digest, kept = random.Random(1), hashlib.sha256(), []
    for step in until.steps(lambda: until.count(*AWAITED), pause=0) if AWAITED else range(STEPS):
        batch = b"%r" % chance.random() * 20000
        kept.append(batch)
        digest.update(batch[:64])
        each_step(step)
        time.sleep(0.02)
    print(len(kept), digest.hexdigest(), flush=True)
    return kept


if __name__ == "__main__":
    train()
