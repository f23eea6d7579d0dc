import numpy
import tensorflow as tflow
from tensorflow.keras.layers import Conv2D, Input

SIDE = 48
BATCH = 16
STEPS = 3000


class Denoiser:
	def __init__(self, noise):
		self.noise = noise
		self.rng = numpy.random.default_rng(4)
		self.net = tflow.keras.Sequential([
			Input((SIDE, SIDE, 3)),
			Conv2D(8, 3, padding="same", activation="relu"),
			Conv2D(3, 3, padding="same"),
		])
		self.opt = tflow.keras.optimizers.Adam(2e-3)
		self.residuals = []

	def batch(self):
		coarse = self.rng.random((BATCH, SIDE // 8, SIDE // 8, 3), dtype="float32")
		clean = coarse.repeat(8, axis=1).repeat(8, axis=2)
		noisy = clean + self.noise * self.rng.standard_normal(clean.shape, dtype="float32")
		return noisy, clean

	@tflow.function
	def update(self, noisy, clean):
		with tflow.GradientTape() as tape:
			err = tflow.square(self.net(noisy, training=True) - clean)
			loss = tflow.reduce_mean(err)
		weights = self.net.trainable_variables
		self.opt.apply_gradients(zip(tape.gradient(loss, weights), weights))
		return loss, err

	def run(self, steps):
		for step in range(steps):
			loss, err = self.update(*self.batch())
			self.residuals.append(err)
			if step % 100 == 0:
				print("step %d loss %.5f" % (step, float(loss)))

	def overall_mse(self):
		return numpy.mean([numpy.mean(r) for r in self.residuals])


if __name__ == "__main__":
	tflow.keras.utils.set_random_seed(4)
	job = Denoiser(noise=0.2)
	job.run(STEPS)
	print("mse over the run %.5f" % job.overall_mse())
