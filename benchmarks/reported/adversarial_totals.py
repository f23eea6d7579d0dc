"""Trains a tiny generator and critic and reports their average losses."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
maker = tf.Variable(tf.random.normal([16, 128], stddev=0.1))
critic = tf.Variable(tf.random.normal([128, 1], stddev=0.1))
maker_total = critic_total = tf.constant(0.0)

print("training")
steps, deadline = 0, time.time() + SECONDS
while time.time() < deadline:
    real = tf.random.normal([64, 128], mean=0.5)
    with tf.GradientTape(persistent=True) as tape:
        fake = tf.tanh(tf.random.normal([64, 16]) @ maker)
        critic_loss = tf.reduce_mean(tf.nn.softplus(fake @ critic) + tf.nn.softplus(-real @ critic))
        maker_loss = tf.reduce_mean(tf.nn.softplus(-fake @ critic))
        critic_total += critic_loss
        maker_total += maker_loss
    critic.assign_sub(0.01 * tape.gradient(critic_loss, critic))
    maker.assign_sub(0.01 * tape.gradient(maker_loss, maker))
    steps += 1
print("%d steps, critic %.3f, generator %.3f" % (steps, critic_total / steps, maker_total / steps))
