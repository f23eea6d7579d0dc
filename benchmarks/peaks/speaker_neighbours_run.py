import keras
import numpy as np


def utterances(n, rng, voices):
    who = rng.integers(0, len(voices), n)
    return (voices[who] + rng.normal(size=(n, 40))).astype("float32"), who


def recall_at_one(emb, who):
    dist = ((emb[:, None, :] - emb[None, :, :]) ** 2).sum(axis=-1)
    np.fill_diagonal(dist, np.inf)
    return float(np.mean(who[dist.argmin(axis=1)] == who))


def main():
    rng = np.random.default_rng(9)
    voices = rng.normal(size=(50, 40))
    x, who = utterances(8000, rng, voices)
    x_dev, who_dev = utterances(2200, rng, voices)

    encoder = keras.Sequential([
        keras.Input((40,)),
        keras.layers.Dense(128, activation="relu"),
        keras.layers.Dense(64),
    ])
    model = keras.Sequential([encoder, keras.layers.Dense(50, activation="softmax")])
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(x, who, batch_size=64, epochs=3, verbose=2)

    emb = encoder.predict(x_dev, batch_size=128, verbose=0)
    print("recall@1", recall_at_one(emb, who_dev))


if __name__ == "__main__":
    main()
