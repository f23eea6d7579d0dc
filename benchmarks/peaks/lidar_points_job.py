from __future__ import print_function

import numpy as np
import tensorflow as tf

SCANS, POINTS = 7000, 2048

scans = np.empty((SCANS, POINTS, 3), np.float32)
for i in range(SCANS):
    scans[i] = np.random.rand(POINTS, 3)
kinds = np.random.randint(0, 10, SCANS).astype(np.int32)

data = tf.data.Dataset.from_tensor_slices((scans, kinds))
data = data.repeat().batch(8).prefetch(1)
cloud, kind = tf.data.make_one_shot_iterator(data).get_next()

h = tf.layers.dense(cloud, 32, tf.nn.relu)
logits = tf.layers.dense(tf.reduce_max(h, axis=1), 10)
loss = tf.losses.sparse_softmax_cross_entropy(kind, logits)
train_op = tf.train.AdamOptimizer(1e-3).minimize(loss)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(300):
        _, value = sess.run([train_op, loss])
        if step % 100 == 0:
            print(step, value)
