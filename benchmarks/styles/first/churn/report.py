import tensorflow.compat.v1 as tf


def accuracy(sess, net, x, y):
    hits = tf.equal(tf.argmax(net.forward(x), axis=1), y)
    rate = tf.reduce_mean(tf.cast(hits, tf.float32))
    return sess.run(rate)
