import tensorflow as tf
from common import steps

tf.random.set_seed(1)
generator = tf.random.Generator.from_seed(1)
for step in steps(pause=0.01):
    for _ in range(20):
        noise = tf.random.normal((4, 4))
