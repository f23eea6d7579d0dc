import tensorflow as tf


class TextureData:
	def __init__(self, batch, seed):
		self.batch = batch
		self.seed = seed

	def render(self, index):
		label = index % 4
		wave = tf.sin(tf.range(40.0) * 0.4 * tf.cast(label + 1, tf.float32))
		noise = tf.random.stateless_normal([40, 40, 3], tf.stack([index, self.seed]))
		return wave[:, None, None] * 0.3 + noise, label

	def training(self):
		ds = tf.data.Dataset.range(512)
		ds = ds.shuffle(512, seed=self.seed).repeat()
		ds = ds.map(self.render)
		ds = ds.cache()
		return ds.batch(self.batch).prefetch(2)
