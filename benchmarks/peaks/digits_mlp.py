import numpy as np
import keras
from keras import layers

rng = np.random.default_rng(0)
images = rng.integers(0, 256, size=(48000, 64, 64), dtype=np.uint8)
labels = rng.integers(0, 10, size=len(images))

images = images / 255.0
split = 44000
x_train, x_val = images[:split], images[split:]
y_train, y_val = labels[:split], labels[split:]


def batches(x, y, n=64):
    while True:
        idx = rng.integers(0, len(x), n)
        yield x[idx], y[idx]


model = keras.Sequential([
    keras.Input((64, 64)),
    layers.Flatten(),
    layers.BatchNormalization(),
    layers.Dense(64, activation="relu"),
    layers.Dense(10, activation="softmax"),
])
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(batches(x_train, y_train), steps_per_epoch=100, epochs=2,
          validation_data=batches(x_val, y_val), validation_steps=10, verbose=2)
