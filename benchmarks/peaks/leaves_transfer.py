import numpy as np
import tensorflow as tf

IMG = 160
thumbs = np.random.randint(0, 256, (5000, 24, 24, 3), dtype=np.uint8)
species = np.random.randint(0, 8, len(thumbs))


def prepare(img, label):
    return tf.image.resize(img, (IMG, IMG)) / 255.0, label


ds = tf.data.Dataset.from_tensor_slices((thumbs, species))
ds = ds.shuffle(5000)
ds = ds.map(prepare)
ds = ds.cache()
ds = ds.batch(32)
ds = ds.prefetch(2)

model = tf.keras.Sequential([
    tf.keras.layers.Conv2D(8, 5, strides=5, activation="relu", input_shape=(IMG, IMG, 3)),
    tf.keras.layers.GlobalAveragePooling2D(),
    tf.keras.layers.Dense(8, activation="softmax"),
])
model.compile("adam", "sparse_categorical_crossentropy")
model.fit(ds, epochs=2, verbose=2)
