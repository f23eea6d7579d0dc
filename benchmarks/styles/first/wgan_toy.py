from __future__ import print_function

import numpy as np
import tensorflow as tf

HP = dict(iters=255, batch=256, clip=0.05, width=256)


def mlp(x, out, scope):
	with tf.variable_scope(scope, reuse=tf.AUTO_REUSE):
		h = tf.layers.dense(x, HP['width'], tf.nn.relu, name='a')
		h = tf.layers.dense(h, HP['width'], tf.nn.relu, name='b')
		return tf.layers.dense(h, out, name='c')


class WGAN(object):
	def __init__(self, sess):
		self.sess = sess
		self.real = tf.placeholder(tf.float32, [None, 2])
		self.z = tf.placeholder(tf.float32, [None, 8])
		fake_score = tf.reduce_mean(mlp(mlp(self.z, 2, 'gen'), 1, 'critic'))
		self.distance = tf.reduce_mean(mlp(self.real, 1, 'critic')) - fake_score
		self.c_vars = tf.trainable_variables('critic')
		self.c_op = tf.train.RMSPropOptimizer(2e-4).minimize(-self.distance, var_list=self.c_vars)
		self.g_op = tf.train.RMSPropOptimizer(2e-4).minimize(-fake_score, var_list=tf.trainable_variables('gen'))
		sess.run(tf.global_variables_initializer())

	def feed(self):
		angle = np.random.randint(8, size=HP['batch']) * np.pi / 4
		ring = np.stack([np.cos(angle), np.sin(angle)], 1) + 0.05 * np.random.randn(HP['batch'], 2)
		return {self.real: ring, self.z: np.random.randn(HP['batch'], 8)}

	def train_critic(self):
		self.sess.run(self.c_op, self.feed())
		clipped = [np.clip(w, -HP['clip'], HP['clip']) for w in self.sess.run(self.c_vars)]
		self.sess.run([v.assign(w) for v, w in zip(self.c_vars, clipped)])

	def train_generator(self):
		self.sess.run(self.g_op, self.feed())
		return self.sess.run(self.distance, self.feed())


def main():
	np.random.seed(1)
	tf.set_random_seed(1)
	with tf.Session() as sess:
		gan = WGAN(sess)
		for i in range(HP['iters']):
			gan.train_critic()
			d = gan.train_generator()
			if i % 10 == 0:
				print('iter %d distance %.5f' % (i, d))
		print('final distance %.5f' % d)


if __name__ == '__main__':
	main()
