import argparse

import keras
import numpy as np
import tensorflow as tf

from corpus import VOCAB, batches
from monitor import Monitor


def main():
    ap = argparse.ArgumentParser()
    ap.add_argument("--steps", type=int, default=3600)
    ap.add_argument("--window", type=int, default=25)
    ap.add_argument("--seed", type=int, default=11)
    args = ap.parse_args()
    keras.utils.set_random_seed(args.seed)

    model = keras.Sequential([
        keras.Input((32,), dtype="int32"),
        keras.layers.Embedding(VOCAB, 96),
        keras.layers.Dense(512, activation="gelu"),
        keras.layers.Dense(VOCAB),
    ])
    opt = keras.optimizers.Adam(1e-3)
    xent = keras.losses.SparseCategoricalCrossentropy(from_logits=True)

    @tf.function
    def step_fn(x, y):
        with tf.GradientTape() as tape:
            logits = model(x, training=True)
            loss = xent(y, logits)
        opt.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss, logits

    monitor = Monitor(args.window)
    for i, (x, y) in enumerate(batches(np.random.default_rng(args.seed), args.steps)):
        loss, logits = step_fn(x, y)
        monitor.record(loss, logits)
        if i % 100 == 0:
            print(f"{i:5d} loss={monitor.loss():.4f} confidence={monitor.confidence():.4f}")
    print(f"final loss={monitor.loss():.4f} confidence={monitor.confidence():.4f}")


if __name__ == "__main__":
    main()
