"""Lets three warehouse robots act under a shared policy with decaying exploration."""
import collections
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(8)
Settings = collections.namedtuple("Settings", "explore temperature")


class Policy(tf.Module):
    def __init__(self):
        self.first = tf.Variable(tf.random.normal([20, 64], stddev=0.2))
        self.second = tf.Variable(tf.random.normal([64, 5], stddev=0.2))

    @tf.function
    def act(self, views, settings):
        actions = {}
        for robot, view in views.items():
            values = tf.nn.relu(view @ self.first) @ self.second
            odds = (1 - settings.explore) * tf.nn.softmax(values / settings.temperature) + settings.explore / 5
            actions[robot] = tf.random.categorical(tf.math.log(odds), 1)[0, 0]
        return actions


def episode(policy, number):
    settings = Settings(explore=0.05 + 0.9 * 0.999 ** number, temperature=0.5)
    reward = 0
    for _ in range(30):
        views = {robot: rng.random((1, 20), dtype="float32") for robot in ("picker", "packer", "loader")}
        reward += len({int(action) for action in policy.act(views, settings).values()})
    return reward


policy = Policy()
print("acting")
episodes, deadline = 0, time.time() + SECONDS
while time.time() < deadline:
    reward = episode(policy, episodes)
    episodes += 1
print("%d episodes, last reward %d" % (episodes, reward))
