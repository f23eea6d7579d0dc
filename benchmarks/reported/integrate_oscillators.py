"""Integrates a ring of driven oscillators with a step that follows their speed."""
import math
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
position = tf.random.normal([64], dtype=tf.float64)
velocity = tf.zeros([64], tf.float64)


def force(position, velocity, clock):
    coupling = tf.roll(position, 1, 0) + tf.roll(position, -1, 0) - 2.0 * position
    return coupling - position - 0.1 * velocity + math.sin(clock)


def advance(position, velocity, clock):
    fastest = float(tf.reduce_max(tf.abs(velocity)))
    dt = 0.02 / (1.0 + fastest)
    velocity = velocity + force(position, velocity, clock) * dt
    position = position + velocity * (dt / 2)
    velocity = velocity * math.exp(-0.01 * dt)
    position = position + velocity * (dt / 2)
    return position, velocity, clock + dt


print("integrating")
steps, clock, deadline = 0, 0.0, time.time() + SECONDS + 8
while time.time() < deadline:
    position, velocity, clock = advance(position, velocity, clock)
    steps += 1
print("%d steps, t = %.1f, energy %.3f" % (steps, clock, tf.reduce_sum(position ** 2 + velocity ** 2)))
