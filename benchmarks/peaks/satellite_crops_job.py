import tensorflow as tf


class CropExperiment:
    tiles = 7000
    shape = (64, 64, 12)

    def fetch(self, i):
        bands = tf.random.stateless_uniform(self.shape, seed=[i, 1], maxval=10000.0)
        return bands, i % 8

    def dataset(self):
        ds = tf.data.Dataset.range(self.tiles).map(self.fetch)
        ds = ds.map(lambda bands, crop: (bands / 10000.0, crop))
        ds = ds.cache()
        ds = ds.shuffle(128)
        return ds.batch(32).prefetch(1)

    def run(self):
        model = tf.keras.Sequential([
            tf.keras.layers.Conv2D(8, 4, strides=4, activation="relu", input_shape=self.shape),
            tf.keras.layers.GlobalAveragePooling2D(),
            tf.keras.layers.Dense(8, activation="softmax"),
        ])
        model.compile("adam", "sparse_categorical_crossentropy")
        model.fit(self.dataset(), epochs=2, verbose=2)


if __name__ == "__main__":
    CropExperiment().run()
