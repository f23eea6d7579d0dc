"""Steers a planar arm to a moving target with damped least squares."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(3)
LINKS = tf.constant([1.0, 0.8, 0.6, 0.5, 0.3, 0.2])


def fingertip(angles):
    heading = tf.cumsum(angles)
    return tf.stack([tf.reduce_sum(LINKS * tf.cos(heading)), tf.reduce_sum(LINKS * tf.sin(heading))])


def move(angles, target):
    with tf.GradientTape() as tape:
        tape.watch(angles)
        position = fingertip(angles)
    slope = tape.jacobian(position, angles)
    miss = target - position
    gram = tf.matmul(slope, slope, transpose_b=True) + 0.05 * tf.eye(2)
    turn = tf.matmul(slope, tf.linalg.solve(gram, miss[:, None]), transpose_a=True)
    return angles + turn[:, 0], tf.norm(miss)


angles = tf.fill([6], 0.2)
print("tracking")
targets, deadline = 0, time.time() + SECONDS + 8
while time.time() < deadline:
    target = tf.constant(rng.uniform(-2, 2, 2), tf.float32)
    for _ in range(5):
        angles, miss = move(angles, target)
    targets += 1
print("%d targets, last miss %.4f" % (targets, miss))
