from collections import deque as dq
import random

import numpy
import tensorflow as tflow
from tensorflow.keras.layers import Dense


class Dynamics:
	def __init__(self, depth):
		self.net = tflow.keras.Sequential([Dense(64, "tanh", input_shape=(2,)), Dense(2)])
		self.opt = tflow.keras.optimizers.Adam(1e-3)
		self.rollouts = dq(maxlen=depth)

	@tflow.function
	def fit(self, now, later, robust):
		with tflow.GradientTape() as tape:
			miss = now + self.net(now) - later
			loss = tflow.reduce_mean(tflow.abs(miss) if robust else miss ** 2)
		self.opt.apply_gradients(zip(tape.gradient(loss, self.net.trainable_weights), self.net.trainable_weights))
		return loss


def swing(rs, n, dt=0.1):
	angle, speed = rs.uniform(-2, 2, (2, n))
	faster = speed - dt * 9.81 * numpy.sin(angle)
	now, later = numpy.stack([angle, speed], 1), numpy.stack([angle + dt * faster, faster], 1)
	return tflow.constant(now, tflow.float32), tflow.constant(later, tflow.float32)


def main(steps=10000):
	random.seed(10)
	tflow.random.set_seed(10)
	rs = numpy.random.RandomState(10)
	model, trace = Dynamics(200), []
	for step in range(steps):
		model.rollouts.append(swing(rs, 1024))
		trace.append(float(model.fit(*random.choice(model.rollouts), robust=step % 4 == 3)))
		if step % 600 == 0:
			print("step %d loss %.6f" % (step, trace[-1]))
	print("closing loss %.6f" % numpy.mean(trace[-100:]))


main()
