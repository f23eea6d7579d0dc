import random
from collections import deque as dq

import numpy as np
import tensorflow as tf
from tensorflow.keras.layers import Dense


class Learner:
    def __init__(self):
        self.net = tf.keras.Sequential([Dense(128, "relu", input_shape=(256,)), Dense(1)])
        self.opt = tf.keras.optimizers.Adam(1e-3)
        self.memory = dq(maxlen=200)
        self.losses = []

    @tf.function
    def update(self, x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(self.net(x) - y))
        self.opt.apply_gradients(zip(tape.gradient(loss, self.net.trainable_variables), self.net.trainable_variables))
        return loss

    def observe(self, x, y):
        self.memory.append((tf.constant(x), tf.constant(y)))
        self.losses.append(float(self.update(*random.choice(self.memory))))


random.seed(1)
np.random.seed(1)
tf.random.set_seed(1)
w = np.random.randn(256, 1).astype("float32") / 16
learner = Learner()
for step in range(16000):
    x = np.random.randn(64, 256).astype("float32")
    learner.observe(x, np.sin(x @ w))
    if step % 1000 == 0:
        print("step", step, "loss %.5f" % np.mean(learner.losses[-100:]))
print("mean loss %.5f" % np.mean(learner.losses))
