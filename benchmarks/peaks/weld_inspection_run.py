import numpy as np
import tensorflow as tf
import keras


class WeldNet(keras.Model):
    def __init__(self):
        super().__init__()
        self.conv = keras.layers.Conv2D(64, 3, padding="same", activation="relu")
        self.pool = keras.layers.GlobalMaxPooling2D()
        self.head = keras.layers.Dense(3)

    def call(self, x):
        return self.head(self.pool(self.conv(x)))


def radiographs(n, seed):
    rng = np.random.default_rng(seed)
    return rng.random((n, 32, 32, 1), dtype=np.float32), rng.integers(0, 3, n)


def report(model, x_test, y_test):
    logits = model(x_test, training=False)
    guess = np.argmax(logits, axis=1)
    print(tf.math.confusion_matrix(y_test, guess).numpy())


x_train, y_train = radiographs(1500, 0)
x_test, y_test = radiographs(2400, 1)
model = WeldNet()
model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
model.fit(x_train, y_train, batch_size=32, epochs=2, verbose=2)
report(model, x_test, y_test)
