from __future__ import print_function
import numpy
import tensorflow as tf

params = dict(bands=128, hidden=768, classes=8, tiles=256, steps=500, decay=0.98)


class TileClassifier(object):
    def __init__(self, p):
        self.x = tf.placeholder(tf.float32, [None, p['bands']])
        self.y = tf.placeholder(tf.int64, [None])
        self.w1 = tf.get_variable('w1', [p['bands'], p['hidden']])
        self.w2 = tf.get_variable('w2', [p['hidden'], p['classes']])
        logits = tf.matmul(tf.nn.relu(tf.matmul(self.x, self.w1)), self.w2)
        self.loss = tf.losses.sparse_softmax_cross_entropy(self.y, logits)
        self.train_op = tf.train.MomentumOptimizer(0.05, 0.9).minimize(self.loss)
        self.sess = tf.Session()
        self.sess.run(tf.global_variables_initializer())

    def fit(self, x, y):
        return self.sess.run([self.loss, self.train_op], {self.x: x, self.y: y})[0]

    def prune(self, fraction):
        w = self.sess.run(self.w1)
        w[numpy.abs(w) < numpy.quantile(numpy.abs(w), fraction)] = 0
        self.sess.run(self.w1.assign(w))


def main():
    tf.set_random_seed(5)
    rs = numpy.random.RandomState(5)
    spectra = rs.randn(params['classes'], params['bands'])
    clf = TileClassifier(params)
    for step in range(params['steps']):
        cover = rs.randint(params['classes'], size=params['tiles'])
        loss = clf.fit(spectra[cover] + 3 * rs.randn(params['tiles'], params['bands']), cover)
        clf.prune(0.5 * (1 - params['decay'] ** step))
        if step % 30 == 0:
            print('step %4d  loss %.4f' % (step, loss))
    print('final loss %.4f' % loss)


if __name__ == '__main__':
    main()
