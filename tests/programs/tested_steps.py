"""Steps for `assert_no_leak`. Run as a script, it tests the one that leaks."""

import sys

import common
import tensorflow as tf

import tensormedic

model, (x, y), kept = common.small_model(), common.batch(), []


def healthy():
    model.train_on_batch(x, y)
    kept[:] = [b"x" * 500000]


def leaking():
    model.train_on_batch(x, y)
    kept.append(b"x" * 102400 + bytes(len(kept) % 2 + 1))


if __name__ == "__main__":
    finders = list(sys.meta_path)
    try:
        tensormedic.assert_no_leak(leaking)
    finally:
        print(finders == sys.meta_path, type(vars(tf.Graph)["__init__"]).__name__)
