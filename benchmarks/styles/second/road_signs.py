import numpy
import tensorflow as tflow
from tensorflow.keras.layers import Conv2D, Dense, GlobalAveragePooling2D, MaxPooling2D


class Options:
	side = 48
	kinds = 6
	train = 640
	holdout = 1200
	epochs = 3


class Experiment:
	def __init__(self, opts):
		self.opts = opts
		self.rng = numpy.random.default_rng(40)
		self.colours = self.rng.random((opts.kinds, 1, 1, 3), dtype="float32")
		self.model = tflow.keras.Sequential([
			Conv2D(64, 3, padding="same", activation="relu", input_shape=(opts.side, opts.side, 3)),
			MaxPooling2D(4),
			Conv2D(32, 3, activation="relu"),
			GlobalAveragePooling2D(),
			Dense(opts.kinds, activation="softmax"),
		])
		self.model.compile("adam", "sparse_categorical_crossentropy")

	def photos(self, n):
		kind = self.rng.integers(self.opts.kinds, size=n)
		grain = self.rng.standard_normal((n, self.opts.side, self.opts.side, 3), dtype="float32")
		return self.colours[kind] + 0.4 * grain, kind

	def train(self):
		x, y = self.photos(self.opts.train)
		for epoch in range(self.opts.epochs):
			print("epoch %d loss %.4f" % (epoch, self.model.fit(x, y, verbose=0).history["loss"][0]))

	def test(self):
		x, y = self.photos(self.opts.holdout)
		probs = self.model(x, training=False).numpy()
		return (probs.argmax(1) == y).mean()


if __name__ == "__main__":
	tflow.keras.utils.set_random_seed(40)
	experiment = Experiment(Options)
	experiment.train()
	print("holdout accuracy %.4f" % experiment.test())
