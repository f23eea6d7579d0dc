import argparse

import numpy as np
import tensorflow as tf


class ClaimsTable:
    def __init__(self, policies, flags, seed):
        self.rng = np.random.RandomState(seed)
        self.rows = policies
        self.features = np.zeros((policies, flags))
        self.claims = self.rng.poisson(0.2, policies).astype("float32")

    def fill(self, page=2000):
        width = self.features.shape[1]
        for start in range(0, self.rows, page):
            n = min(page, self.rows - start)
            self.features[start:start + n] = self.rng.randint(0, 2, (n, width), dtype="uint8")
        return self

    def sample(self, n):
        idx = self.rng.randint(0, self.rows, n)
        return self.features[idx].astype("float32"), self.claims[idx]


def main():
    ap = argparse.ArgumentParser(description="Claim frequency model")
    ap.add_argument("--policies", type=int, default=400000)
    ap.add_argument("--flags", type=int, default=420)
    ap.add_argument("--steps", type=int, default=400)
    args = ap.parse_args()

    table = ClaimsTable(args.policies, args.flags, seed=1).fill()
    net = tf.keras.Sequential([
        tf.keras.layers.Dense(64, activation="elu", input_shape=(args.flags,)),
        tf.keras.layers.Dense(1, activation="softplus"),
    ])
    net.compile("adam", "poisson")
    for step in range(args.steps):
        loss = net.train_on_batch(*table.sample(256))
        if step % 100 == 0:
            print("step", step, "loss", loss)


if __name__ == "__main__":
    main()
