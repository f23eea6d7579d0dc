import numpy as np
import tensorflow as tf

STEPS = 19000


class Student(object):
	def __init__(self):
		self.x = tf.placeholder(tf.float32, [None, 50])
		self.y = tf.placeholder(tf.float32, [None, 1])
		self.losses = {}
		for name in ("live", "slow"):
			with tf.variable_scope(name):
				out = tf.layers.dense(tf.layers.dense(self.x, 200, tf.nn.relu), 1)
			self.losses[name] = tf.reduce_mean(tf.square(out - self.y))
		self.train_op = tf.train.AdamOptimizer(1e-3).minimize(self.losses["live"])
		self._sync = None

	def sync(self, sess):
		if self._sync is None:
			pairs = zip(tf.trainable_variables("slow"), tf.trainable_variables("live"))
			self._sync = [tf.assign(s, 0.9 * s + 0.1 * l) for s, l in pairs]
		sess.run(self._sync)


np.random.seed(7)
tf.set_random_seed(7)
student = Student()
curve = []
with tf.Session() as sess:
	sess.run(tf.global_variables_initializer())
	for step in range(STEPS):
		x = np.random.randn(128, 50)
		feed = {student.x: x, student.y: x[:, :1] * x[:, 1:2]}
		curve.append(float(sess.run([student.train_op, student.losses["slow"]], feed)[1]))
		if step % 5 == 0:
			student.sync(sess)
		if step % 1000 == 0:
			print("step %d slow loss %.5f" % (step, np.mean(curve[-100:])))
print("final %.5f" % np.mean(curve[-100:]))
