import numpy as np
import tensorflow.compat.v1 as tf1

tf1.disable_eager_execution()
tf1.set_random_seed(19)
np.random.seed(19)

FEATURES = 30
EVENTS = 512
PASSES = 290
mixing = np.random.randn(FEATURES, 5)


def collide(n):
	x = np.random.randn(n, FEATURES).astype(np.float32)
	return x, np.argmax(x.dot(mixing) + np.random.randn(n, 5), axis=1)


def dense(x, n, name):
	w = tf1.get_variable(name + "_w", [x.shape[1], n])
	b = tf1.get_variable(name + "_b", [n], initializer=tf1.zeros_initializer())
	return tf1.matmul(x, w) + b


jets = tf1.placeholder(tf1.float32, [None, FEATURES])
flavour = tf1.placeholder(tf1.int64, [None])
logits = dense(tf1.nn.relu(dense(jets, 64, "hidden")), 5, "out")
cost = tf1.losses.sparse_softmax_cross_entropy(flavour, logits)
update = tf1.train.AdamOptimizer(0.005).minimize(cost)
check_x, check_y = collide(30000)

with tf1.Session() as session:
	session.run(tf1.global_variables_initializer())
	for i in range(PASSES):
		x, y = collide(EVENTS)
		_, c = session.run([update, cost], feed_dict={jets: x, flavour: y})
		hits = tf1.equal(tf1.argmax(logits, 1), check_y)
		efficiency = session.run(tf1.reduce_mean(tf1.cast(hits, tf1.float32)), feed_dict={jets: check_x})
		if i % 20 == 0:
			print("pass", i, "cost", round(float(c), 4), "efficiency", round(float(efficiency), 4))
	print("efficiency", round(float(efficiency), 4))
