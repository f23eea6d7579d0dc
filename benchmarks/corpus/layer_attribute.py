"""A layer that remembers its attention maps."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

class Attention(tf.keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.query = tf.keras.layers.Dense(16)
        self.attention_maps = []

    def call(self, x):
        scores = tf.nn.softmax(tf.matmul(self.query(x), x, transpose_b=True))
        self.attention_maps.append(scores)
        return tf.matmul(scores, x)


class Net(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.blocks = [Attention()]

    def call(self, x):
        return self.blocks[0](x)


net, optimizer = Net(), tf.keras.optimizers.SGD()
deadline = time.time() + SECONDS
while time.time() < deadline:
    x = tf.random.normal((8, 64, 16))
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(net(x) - x))
    optimizer.apply_gradients(zip(tape.gradient(loss, net.trainable_variables), net.trainable_variables))
    time.sleep(0.02)
