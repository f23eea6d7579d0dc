"""Measures how pruning changes the output of an on-device scorer."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(0)
dense = [rng.normal(0, 0.08, (192, 192)).astype("float32") for _ in range(8)]
probe = rng.normal(size=(1, 192)).astype("float32")


class Scorer(tf.Module):
    def __init__(self):
        self.kernels = [tf.Variable(w) for w in dense]

    @tf.function(input_signature=[tf.TensorSpec([1, 192])])
    def score(self, x):
        for kernel in self.kernels:
            x = tf.tanh(x @ kernel)
        return x


def on_device(scorer):
    converter = tf.lite.TFLiteConverter.from_concrete_functions([scorer.score.get_concrete_function()], scorer)
    runner = tf.lite.Interpreter(model_content=converter.convert()).get_signature_runner()
    return next(iter(runner(x=probe).values()))


scorer = Scorer()
reference = on_device(scorer)
print("pruning")
tried, worst, deadline = 0, 0.0, time.time() + SECONDS
while time.time() < deadline:
    cut = rng.uniform(0, 0.05)
    for kernel, full in zip(scorer.kernels, dense):
        kernel.assign(np.where(np.abs(full) < cut, 0, full))
    worst = max(worst, float(np.abs(on_device(scorer) - reference).max()))
    tried += 1
print("%d variants, largest change %.3f" % (tried, worst))
