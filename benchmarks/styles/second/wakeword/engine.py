import tensorflow as tf
from tensorflow.keras.layers import Conv1D, Dense


class Trainer:
	def __init__(self, phones):
		self.net = tf.keras.Sequential([
			Conv1D(96, 5, padding="same", activation="relu"),
			Conv1D(96, 3, padding="same", activation="relu"),
			Dense(phones, activation="softmax"),
		])
		self.opt = tf.keras.optimizers.Adam(1e-3)
		self.posteriors = []

	@tf.function
	def _step(self, mel, ids):
		with tf.GradientTape() as tape:
			probs = self.net(mel, training=True)
			loss = tf.reduce_mean(tf.keras.losses.sparse_categorical_crossentropy(ids, probs))
		weights = self.net.trainable_variables
		self.opt.apply_gradients(zip(tape.gradient(loss, weights), weights))
		return loss, probs

	def update(self, mel, ids):
		loss, probs = self._step(mel, ids)
		self.posteriors.append(probs)
		return float(loss)

	def phone_prior(self):
		mean = sum(self.posteriors) / len(self.posteriors)
		return tf.reduce_mean(mean, axis=[0, 1])
