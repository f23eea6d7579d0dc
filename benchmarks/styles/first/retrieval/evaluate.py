import keras
import numpy as np

from neighbours import Index

CFG = {"gallery": 5000, "queries": 1100, "dim": 64, "classes": 20, "seed": 3}


def sample(rng, centres, n):
    labels = rng.integers(0, len(centres), n)
    return (centres[labels] + 1.6 * rng.standard_normal((n, 30))).astype("float32"), labels


def main():
    keras.utils.set_random_seed(CFG["seed"])
    rng = np.random.default_rng(CFG["seed"])
    centres = rng.standard_normal((CFG["classes"], 30))
    gx, gy = sample(rng, centres, CFG["gallery"])
    qx, qy = sample(rng, centres, CFG["queries"])
    encoder = keras.Sequential([keras.Input((30,)), keras.layers.Dense(CFG["dim"], activation="tanh")])
    model = keras.Sequential([encoder, keras.layers.Dense(CFG["classes"], activation="softmax")])
    model.compile("adam", "sparse_categorical_crossentropy")
    for epoch in range(3):
        h = model.fit(gx, gy, batch_size=64, verbose=0)
        print(f"epoch {epoch} loss {h.history['loss'][0]:.4f}")
    index = Index(encoder(gx).numpy(), gy)
    guess = index.classify(encoder(qx).numpy())
    print(f"recall@1 {np.mean(guess == qy):.4f}")


if __name__ == "__main__":
    main()
