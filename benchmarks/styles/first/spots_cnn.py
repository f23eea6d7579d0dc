import numpy as np
import tensorflow as tflow
from tensorflow.keras.layers import Conv2D, Dense, GlobalMaxPooling2D, MaxPooling2D


class Config:
	train_size = 1024
	test_size = 2600
	filters = 64
	epochs = 2


def make_images(rng, n):
	images = rng.standard_normal((n, 32, 32, 1), dtype=np.float32) * 0.4
	labels = rng.integers(0, 2, n)
	for i in np.flatnonzero(labels):
		r, c = rng.integers(2, 26, 2)
		images[i, r:r + 4, c:c + 4] += 1.0
	return images, labels


tflow.keras.utils.set_random_seed(12)
rng = np.random.default_rng(12)
x_train, y_train = make_images(rng, Config.train_size)
x_test, y_test = make_images(rng, Config.test_size)

model = tflow.keras.Sequential([
	Conv2D(Config.filters, 3, padding="same", activation="relu", input_shape=(32, 32, 1)),
	MaxPooling2D(4),
	Conv2D(16, 3, activation="relu"),
	GlobalMaxPooling2D(),
	Dense(2, activation="softmax"),
])
model.compile("adam", "sparse_categorical_crossentropy")
for epoch in range(Config.epochs):
	hist = model.fit(x_train, y_train, batch_size=32, verbose=0)
	print("epoch %d loss %.4f" % (epoch, hist.history["loss"][-1]))

probs = model(x_test, training=False)
accuracy = np.mean(np.argmax(probs, axis=1) == y_test)
print("test accuracy %.4f" % accuracy)
