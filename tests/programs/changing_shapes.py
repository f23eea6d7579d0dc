import os
import time

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"

import numpy as np
import tensorflow as tf

kernel = tf.Variable(tf.ones((3, 3, 8, 8)))


@tf.function(input_signature=[tf.TensorSpec((1, None, None, 8))])
def gradient(image):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(
            tf.nn.conv2d(tf.nn.conv2d(image, kernel, 1, "SAME"), kernel, 1, "SAME")
        )
    return tape.gradient(loss, kernel)


for step in range(160):
    image = np.ones((1, *np.random.randint(16, 80, 2), 8), "float32")
    gradient(image)
    time.sleep(0.04)
