"""Training loops, run as the lines of input ask.

KIND SECONDS   a healthy loop; prints its steps a second, and this process's KiB
leak STEPS     a fixed amount of leaking work
pause SECONDS  tiny ops that leak, beside a large heap; prints the longest wait between two
end 0          exits
"""

import sys
import time

import keras
import numpy as np
import tensorflow as tf

model = keras.Sequential(
    [keras.Input((256,))]
    + [keras.layers.Dense(256, activation="relu") for _ in range(3)]
    + [keras.layers.Dense(10)]
)
model.compile("adam", "mse")
x, y = np.random.rand(64, 256).astype("float32"), np.random.rand(64, 10).astype("float32")
matrix = tf.constant(x[:32, :32])
heap, kept = [], []


class Example:
    def __init__(self, index):
        self.name, self.boxes = str(index), [index, index + 1]


def grow_heap():
    """Five million objects: an instance, a string, a list and two numbers each."""
    if not heap:
        heap.extend(Example(index) for index in range(1000, 1001000))


def generate():
    while True:
        yield x


rows = tf.data.Dataset.from_generator(generate, output_signature=tf.TensorSpec(x.shape)).unbatch()
batches = iter(rows.map(lambda row: row * 2).shuffle(256).batch(64).prefetch(2))


def keras_step():
    model.train_on_batch(x, y)


def eager_step():
    with tf.GradientTape() as tape:
        tape.watch(matrix)
        loss = tf.reduce_sum(tf.nn.relu(matrix @ matrix))
    tape.gradient(loss, matrix)


def heap_step():
    grow_heap()
    first = np.random.randint(len(heap) - 64)
    boxes = [each.boxes for each in heap[first : first + 64]]
    model.train_on_batch(x, y + len(boxes))


STEPS = {"keras": keras_step, "eager": eager_step, "data": lambda: next(batches), "heap": heap_step}


def pace(step, seconds):
    began, count = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        step()
        count += 1
    return count / (time.perf_counter() - began)


def leak(steps):
    for _ in range(int(steps)):
        keras_step()
        kept.append(x.copy())


def longest_pause(seconds):
    grow_heap()
    tf.add(matrix, matrix)
    began = last = time.perf_counter()
    longest = 0.0
    while last - began < seconds:
        tf.add(matrix, matrix)
        if len(kept) < 100 * (last - began):
            kept.append(x.copy())
        now = time.perf_counter()
        longest, last = max(longest, now - last), now
    return longest


keras_step()
print("ready", flush=True)
for line in sys.stdin:
    kind, amount = line.split()[0], float(line.split()[1])
    if kind == "end":
        break
    if kind in STEPS:
        result = pace(STEPS[kind], amount)
    else:
        result = leak(amount) or 0 if kind == "leak" else longest_pause(amount)
    with open("/proc/self/status") as status:
        print(result, next(e.split()[1] for e in status if e.startswith("RssAnon")), flush=True)
