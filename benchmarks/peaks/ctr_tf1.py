import numpy as np
import tensorflow as tf

HASH_BUCKETS = 2 ** 21
DIM = 32
BATCH = 256

ids = tf.placeholder(tf.int64, [None, 10])
clicked = tf.placeholder(tf.float32, [None])

table = tf.get_variable("table", [HASH_BUCKETS, DIM])
pooled = tf.reduce_mean(tf.nn.embedding_lookup(table, ids % HASH_BUCKETS), axis=1)
logit = tf.squeeze(tf.layers.dense(pooled, 1), 1)
loss = tf.losses.sigmoid_cross_entropy(clicked, logit)
train_op = tf.train.AdamOptimizer(1e-3).minimize(loss)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(3):
        feed = {ids: np.random.randint(0, 30000, (BATCH, 10)), clicked: np.random.randint(0, 2, BATCH)}
        print(step, sess.run([train_op, loss], feed)[1])
