import multiprocessing as mp

import numpy as np

ADS, DIM = 600000, 128
LOADERS = 5
STEPS = 500

_vectors = None


def open_store():
    global _vectors
    _vectors = np.random.default_rng(0).random((ADS, DIM), dtype=np.float32)


def make_batch(step):
    rng = np.random.default_rng(step)
    history = _vectors[rng.integers(0, ADS, (128, 20))].mean(axis=1)
    return history, (history[:, 0] > 0.5).astype("float32")


def main():
    with mp.Pool(LOADERS, initializer=open_store) as pool:
        import tensorflow as tf

        model = tf.keras.Sequential([
            tf.keras.layers.Dense(64, activation="relu", input_shape=(DIM,)),
            tf.keras.layers.Dense(1, activation="sigmoid"),
        ])
        model.compile("adam", "binary_crossentropy")
        for step, (x, clicked) in enumerate(pool.imap(make_batch, range(STEPS))):
            loss = model.train_on_batch(x, clicked)
            if step % 100 == 0:
                print(step, loss)


if __name__ == "__main__":
    main()
