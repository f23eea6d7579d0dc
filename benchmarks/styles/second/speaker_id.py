import numpy as np
import tensorflow as tf

SPEAKERS, DIM, BATCH, STEPS = 40, 160, 128, 5000


class Enroller(object):
    def __init__(self, sess):
        self.sess = sess
        self.voice = tf.placeholder(tf.float32, [None, DIM])
        self.who = tf.placeholder(tf.int32, [None])
        self.logits = tf.layers.dense(tf.layers.dense(self.voice, 128, tf.nn.relu), SPEAKERS)
        self.loss = tf.losses.sparse_softmax_cross_entropy(self.who, self.logits)
        self.rate = tf.Variable(0.05, trainable=False)
        self.train = tf.train.GradientDescentOptimizer(self.rate).minimize(self.loss)
        self.ranks = {}
        self.losses = []

    def top_k(self, k):
        if k not in self.ranks:
            self.ranks[k] = tf.reduce_mean(tf.cast(tf.nn.in_top_k(self.logits, self.who, k), tf.float32))
        return self.ranks[k]

    def run(self, step, voice, who):
        self.rate.load(0.05 / (1 + step / 1000.0), self.sess)
        _, loss, hit = self.sess.run([self.train, self.loss, self.top_k(1 + step % 3)],
                                     {self.voice: voice, self.who: who})
        self.losses.append(float(loss))
        return hit


tf.set_random_seed(23)
rs = np.random.RandomState(23)
prints = rs.randn(SPEAKERS, DIM) * 0.25
with tf.Session() as sess:
    enroller = Enroller(sess)
    sess.run(tf.global_variables_initializer())
    for step in range(STEPS):
        who = rs.randint(SPEAKERS, size=BATCH)
        hit = enroller.run(step, prints[who] + rs.randn(BATCH, DIM), who)
        if step % 300 == 0:
            print('step %d loss %.4f hit %.3f' % (step, enroller.losses[-1], hit))
print('mean loss %.4f' % np.mean(enroller.losses))
