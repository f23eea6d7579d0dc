import multiprocessing as mp
import numpy as np

WORKERS = 8
table = None


def load_vectors():
    global table
    table = np.random.default_rng(0).random((160000, 300), dtype=np.float32)


def featurize(seed):
    rng = np.random.default_rng(seed)
    ids = rng.integers(0, len(table), (64, 40))
    return table[ids].mean(axis=1), ids[:, 0] % 3


def main():
    with mp.Pool(WORKERS, initializer=load_vectors) as pool:
        import tensorflow as tf
        model = tf.keras.Sequential([
            tf.keras.Input((300,)),
            tf.keras.layers.Dense(64, activation="relu"),
            tf.keras.layers.Dense(3, activation="softmax"),
        ])
        model.compile("adam", "sparse_categorical_crossentropy")
        for x, y in pool.imap(featurize, range(300)):
            loss = model.train_on_batch(x, y)
        print("loss", loss)


if __name__ == "__main__":
    main()
