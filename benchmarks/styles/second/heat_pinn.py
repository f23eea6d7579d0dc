import argparse
import math

import tensorflow as tflow
from tensorflow import keras as K


class HeatSolver:
	def __init__(self, width, alpha):
		self.alpha = alpha
		self.u = K.Sequential([K.Input((2,))] + [K.layers.Dense(width, "tanh") for _ in range(3)]
							  + [K.layers.Dense(1)])
		self.opt = K.optimizers.Adam(2e-3)

	@tflow.function
	def relax(self, x, t, physics_weight):
		with tflow.GradientTape() as tape:
			u = self.u(tflow.concat([x, t], 1))
			u_x, u_t = tflow.gradients(u, [x, t])
			u_xx = tflow.gradients(u_x, x)[0]
			residual = tflow.reduce_mean((u_t - self.alpha * u_xx) ** 2)
			start = self.u(tflow.concat([x, 0.0 * t], 1)) - tflow.sin(math.pi * x)
			loss = tflow.reduce_mean(start ** 2) + physics_weight * residual
		self.opt.minimize(loss, self.u.trainable_variables, tape=tape)
		return loss

	def solve(self, iterations, points):
		gen = tflow.random.Generator.from_seed(3)
		for it in range(iterations):
			x, t = gen.uniform((points, 1)), gen.uniform((points, 1))
			ramp = 1.0 - math.exp(-it / 30.0)
			loss = self.relax(x, t, ramp)
			if it % 10 == 0:
				print(f"iteration {it}: loss {loss:.5f}")
		return float(loss)


def main():
	cli = argparse.ArgumentParser()
	cli.add_argument("--iterations", type=int, default=38)
	cli.add_argument("--points", type=int, default=256)
	cli.add_argument("--alpha", type=float, default=0.1)
	opts = cli.parse_args()
	K.utils.set_random_seed(3)
	print("final loss %.5f" % HeatSolver(32, opts.alpha).solve(opts.iterations, opts.points))


if __name__ == "__main__":
	main()
