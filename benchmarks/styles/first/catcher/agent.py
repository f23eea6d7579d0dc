import random

import numpy as np
import tensorflow as tf
from tensorflow import keras as K


class Agent:
    def __init__(self, cfg):
        self.cfg = cfg
        K.utils.set_random_seed(cfg["seed"])
        self.q = K.Sequential([K.layers.Conv2D(16, 7, 7, activation="relu", input_shape=(84, 84, 1)),
                               K.layers.Flatten(), K.layers.Dense(64, "relu"), K.layers.Dense(3)])
        self.opt = K.optimizers.Adam(5e-4)
        self.experience = []

    def act(self, state):
        if random.random() < self.cfg["epsilon"]:
            return random.randrange(3)
        return int(np.argmax(self.q(state[None])))

    def remember(self, state, action, reward, nxt, done):
        self.experience.append((state, action, reward, nxt, done))

    def learn(self):
        picked = random.sample(self.experience, self.cfg["batch"])
        s, a, r, n, d = (np.array(col, np.float32) for col in zip(*picked))
        target = r + self.cfg["gamma"] * (1 - d) * np.max(self.q(n), axis=1)
        with tf.GradientTape() as tape:
            chosen = tf.reduce_sum(self.q(s) * tf.one_hot(a.astype(int), 3), axis=1)
            loss = tf.reduce_mean((chosen - target) ** 2)
        self.opt.apply_gradients(zip(tape.gradient(loss, self.q.trainable_weights), self.q.trainable_weights))
        return float(loss)
