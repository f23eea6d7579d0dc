import numpy as np
import tensorflow as tf

BATCH = 64


def load():
    rng = np.random.default_rng(0)
    specs = rng.random((15000, 128, 64), dtype=np.float32)
    return specs, rng.integers(0, 12, len(specs))


def make_dataset(specs, words):
    ds = tf.data.Dataset.from_tensor_slices((specs, words))
    ds = ds.shuffle(256).batch(BATCH)
    return ds.prefetch(1)


specs, words = load()
train = make_dataset(specs, words)
model = tf.keras.Sequential([
    tf.keras.Input((128, 64)),
    tf.keras.layers.Conv1D(16, 3, strides=2, activation="relu"),
    tf.keras.layers.GlobalAveragePooling1D(),
    tf.keras.layers.Dense(12),
])
model.compile("adam", tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True))
model.fit(train, epochs=2, verbose=2)
