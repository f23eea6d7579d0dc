import numpy as np
import tensorflow as tf
from tensorflow.keras import layers


class DefectNet(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.c1 = layers.Conv2D(48, 3, padding="same", activation="relu")
        self.pool = layers.MaxPooling2D(4)
        self.c2 = layers.Conv2D(16, 3, padding="same", activation="relu")
        self.gap = layers.GlobalAveragePooling2D()
        self.head = layers.Dense(4, activation="softmax")

    def call(self, x):
        return self.head(self.gap(self.c2(self.pool(self.c1(x)))))


def accuracy(model, x, y):
    probs = model(x, training=False)
    return float(np.mean(np.argmax(probs, axis=1) == y))


def main():
    rng = np.random.default_rng(5)
    x = rng.random((5000, 32, 32, 1), dtype=np.float32)
    y = rng.integers(0, 4, len(x))
    model = DefectNet()
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(x[:1000], y[:1000], batch_size=32, epochs=2, verbose=2)
    print("held-out accuracy", accuracy(model, x[1000:], y[1000:]))


if __name__ == "__main__":
    main()
