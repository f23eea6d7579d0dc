import numpy as np
import tensorflow.compat.v1 as tf

import network
import report

tf.disable_v2_behavior()

ROUNDS = 290
FEATURES = 100
CLASSES = 4

rs = np.random.RandomState(13)
tf.set_random_seed(13)
truth = rs.randn(FEATURES, CLASSES)


def draw(n):
    x = rs.randn(n, FEATURES).astype(np.float32)
    return x, np.argmax(x.dot(truth) + rs.randn(n, CLASSES), axis=1)


net = network.Classifier(FEATURES, CLASSES)
x_val, y_val = draw(600)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for rnd in range(ROUNDS):
        for _ in range(10):
            xb, yb = draw(128)
            _, loss = sess.run([net.train_op, net.loss], {net.x: xb, net.y: yb})
        acc = report.accuracy(sess, net, x_val, y_val)
        if rnd % 20 == 0:
            print("round %d loss %.4f acc %.4f" % (rnd, loss, acc))
    print("final acc %.4f" % acc)
