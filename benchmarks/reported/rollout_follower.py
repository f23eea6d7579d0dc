"""A rollout worker that picks up the learner's weights between episodes."""
import os
import tempfile
import time

import numpy as np
import tensorflow.compat.v1 as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.RandomState(10)
state = tf.placeholder(tf.float32, [1, 96])
with tf.variable_scope("actor"):
    hidden = tf.tanh(state @ tf.get_variable("inner", [96, 384]))
    action = tf.argmax(hidden @ tf.get_variable("outer", [384, 4]), axis=1)
actor = tf.trainable_variables("actor")


def pull(sess, checkpoint):
    reader = tf.train.load_checkpoint(checkpoint)
    latest = {variable: reader.get_tensor(variable.op.name) for variable in actor}
    sess.run([variable.assign(value) for variable, value in latest.items()])


def play(sess):
    view, reward = rng.rand(1, 96), 0.0
    for _ in range(150):
        choice = sess.run(action, {state: view})[0]
        view = np.roll(view, choice + 1)
        reward += view[0, 0]
    return reward


with tempfile.TemporaryDirectory() as folder, tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    checkpoint = tf.train.Saver().save(sess, os.path.join(folder, "learner"))
    print("playing")
    episodes, deadline = 0, time.time() + SECONDS
    while time.time() < deadline:
        pull(sess, checkpoint)
        reward = play(sess)
        episodes += 1
    print("%d episodes, last reward %.1f" % (episodes, reward))
