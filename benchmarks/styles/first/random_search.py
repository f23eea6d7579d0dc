import random

import numpy as np
from tensorflow import keras as K
from tensorflow.keras.layers import BatchNormalization, Dense

SPACE = {"units": [512, 640, 768], "depth": [2, 3], "lr": [3e-4, 1e-3, 3e-3]}
TRIALS = 15


def make_model(units, depth, lr):
    m = K.Sequential([K.Input((60,))])
    for _ in range(depth):
        m.add(Dense(units, activation="relu"))
        m.add(BatchNormalization(momentum=0.6))
    m.add(Dense(1, activation="sigmoid"))
    m.compile(K.optimizers.Adam(lr), "binary_crossentropy")
    return m


def objective(params, train, val):
    model = make_model(**params)
    model.fit(*train, epochs=2, batch_size=64, verbose=0)
    return model.evaluate(*val, batch_size=128, verbose=0)


def main():
    K.utils.set_random_seed(30)
    picker = random.Random(30)
    x = np.random.randn(896, 60).astype("float32")
    y = (x[:, :5].sum(1) + x[:, 5] * x[:, 6] > 0).astype("float32")
    train, val = (x[:640], y[:640]), (x[640:], y[640:])
    best, best_params = float("inf"), None
    for trial in range(TRIALS):
        params = {name: picker.choice(values) for name, values in SPACE.items()}
        score = objective(params, train, val)
        if score < best:
            best, best_params = score, params
        print(f"trial {trial} val_loss {score:.4f}")
    print(f"best {best:.4f} with {best_params}")


if __name__ == "__main__":
    main()
