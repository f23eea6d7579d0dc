"""A healthy loop of small Keras steps. Each line of input asks for one timed burst of them."""

import sys
import time

import keras
import numpy as np

STEPS = 25

model = keras.Sequential(
    [keras.Input((256,))]
    + [keras.layers.Dense(256, activation="relu") for _ in range(3)]
    + [keras.layers.Dense(10)]
)
model.compile("adam", "mse")
x, y = np.random.rand(64, 256).astype("float32"), np.random.rand(64, 10).astype("float32")
model.train_on_batch(x, y)
print("ready", flush=True)

for _ in sys.stdin:
    started = time.perf_counter()
    for _ in range(STEPS):
        model.train_on_batch(x, y)
    seconds = (time.perf_counter() - started) / STEPS
    with open("/proc/self/status") as status:
        resident_kib = next(line.split()[1] for line in status if line.startswith("VmRSS"))
    print(seconds, resident_kib, flush=True)
