import numpy as np
import tensorflow as tf
from tensorflow.keras import layers

HASH_BUCKETS = 1_000_000
EMBED_DIM = 56

rng = np.random.default_rng(6)
baskets = rng.integers(0, 20000, (2048, 12))
clicked = rng.integers(0, 2, 2048)

items = layers.Input((12,), dtype="int64")
hashed = layers.Hashing(HASH_BUCKETS)(items)
vectors = layers.Embedding(HASH_BUCKETS, EMBED_DIM)(hashed)
pooled = layers.GlobalAveragePooling1D()(vectors)
score = layers.Dense(1, activation="sigmoid")(layers.Dense(32, activation="relu")(pooled))

ranker = tf.keras.Model(items, score)
ranker.compile("adam", "binary_crossentropy")
ranker.fit(baskets, clicked, batch_size=256, epochs=1, verbose=2)
