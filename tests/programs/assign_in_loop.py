import numpy as np
import tensorflow as tf
from common import steps

v1 = tf.compat.v1 if hasattr(tf.compat, "v1") else tf
with v1.Graph().as_default():
    variable = v1.Variable(np.zeros((300, 300), "float32"))
    total = v1.reduce_sum(variable)
    with v1.Session() as sess:
        sess.run(v1.global_variables_initializer())
        for step in steps(pause=0.1):
            value = np.random.rand(300, 300).astype("float32")
            sess.run(v1.assign(variable, value))
            sess.run(total)
