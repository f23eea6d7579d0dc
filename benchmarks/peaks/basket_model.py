"""Predict churn from which products a customer has bought."""
import numpy as np
import tensorflow as tf

N_CUSTOMERS = 24000
N_PRODUCTS = 8000


def read_orders(rng):
    return [rng.integers(0, N_PRODUCTS, 60) for _ in range(N_CUSTOMERS)]


def encode(orders):
    table = np.zeros((len(orders), N_PRODUCTS))
    for row, products in enumerate(orders):
        table[row, products] = 1
    return table


class Batches(tf.keras.utils.Sequence):
    def __init__(self, x, y, size):
        self.x, self.y, self.size = x, y, size

    def __len__(self):
        return len(self.x) // self.size

    def __getitem__(self, i):
        s = slice(i * self.size, (i + 1) * self.size)
        return self.x[s].astype("float32"), self.y[s]


def main():
    rng = np.random.default_rng(1)
    x = encode(read_orders(rng))
    y = rng.integers(0, 2, N_CUSTOMERS)
    model = tf.keras.Sequential([
        tf.keras.layers.Dense(32, activation="relu", input_shape=(N_PRODUCTS,)),
        tf.keras.layers.Dense(1, activation="sigmoid"),
    ])
    model.compile("rmsprop", "binary_crossentropy")
    model.fit(Batches(x, y, 128), epochs=2, verbose=2)


if __name__ == "__main__":
    main()
