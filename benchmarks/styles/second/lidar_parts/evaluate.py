import argparse

import numpy as np
import keras

import geometry
from shapes import scan


def main():
    parser = argparse.ArgumentParser(description="Denoise a scanned torus")
    parser.add_argument("--points", type=int, default=7200)
    parser.add_argument("--epochs", type=int, default=4)
    args = parser.parse_args()
    keras.utils.set_random_seed(9)
    rng = np.random.default_rng(9)

    net = keras.Sequential([keras.Input((3,)), keras.layers.Dense(64, activation="tanh"), keras.layers.Dense(3)])
    net.compile("adam", "mse")
    noisy, clean = scan(rng, 4096)
    for epoch in range(args.epochs):
        print("epoch", epoch, "loss %.5f" % net.fit(noisy, clean, batch_size=64, verbose=0).history["loss"][0])

    noisy, clean = scan(rng, args.points)
    restored = net.predict(noisy, batch_size=512, verbose=0)
    print("surface error %.5f" % geometry.surface_error(restored, clean))


if __name__ == "__main__":
    main()
