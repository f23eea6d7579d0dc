import argparse

import tensorflow as tf
from tensorflow.keras import layers

from pipeline import TextureData


def main(args):
	tf.keras.utils.set_random_seed(args.seed)
	data = TextureData(args.batch, args.seed)
	model = tf.keras.Sequential([
		layers.Conv2D(24, 3, strides=2, activation="relu", input_shape=(40, 40, 3)),
		layers.Conv2D(48, 3, activation="relu"),
		layers.GlobalAveragePooling2D(),
		layers.Dense(4),
	])
	model.compile("adam", tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True))
	for step, (images, labels) in enumerate(data.training().take(args.steps)):
		loss = model.train_on_batch(images, labels)
		if step % 100 == 0:
			print("step %d loss %.5f" % (step, loss))
	print("last loss %.5f" % loss)


if __name__ == "__main__":
	p = argparse.ArgumentParser()
	p.add_argument("--steps", type=int, default=1900)
	p.add_argument("--batch", type=int, default=16)
	p.add_argument("--seed", type=int, default=8)
	main(p.parse_args())
