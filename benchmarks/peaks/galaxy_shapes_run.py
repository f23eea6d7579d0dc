import numpy as np
import tensorflow as tf


def prepare(stamp, label):
    return tf.image.resize(stamp, (128, 128)) / 255.0, label


def pipeline(stamps, labels):
    ds = tf.data.Dataset.from_tensor_slices((stamps, labels))
    ds = ds.map(prepare, num_parallel_calls=2)
    ds = ds.cache()
    ds = ds.shuffle(128)
    return ds.batch(32).prefetch(2)


def main():
    rng = np.random.default_rng(0)
    stamps = rng.integers(0, 256, (5600, 24, 24, 3), dtype=np.uint8)
    labels = rng.integers(0, 4, len(stamps))
    model = tf.keras.Sequential([
        tf.keras.Input((128, 128, 3)),
        tf.keras.layers.Conv2D(8, 4, strides=4, activation="relu"),
        tf.keras.layers.GlobalAveragePooling2D(),
        tf.keras.layers.Dense(4, activation="softmax"),
    ])
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(pipeline(stamps, labels), epochs=2, verbose=2)


if __name__ == "__main__":
    main()
