import argparse

import numpy as np
from tensorflow import keras as K


class Monitor:
    def __init__(self, sensors, span):
        inp = K.Input((span, sensors))
        code = K.layers.Conv1D(8, 5, padding="same", activation="tanh")(inp)
        self.model = K.Model(inp, K.layers.Conv1D(sensors, 5, padding="same")(code))
        self.model.compile("adam", "mse")
        self.level = 0.0

    def calibrate(self, windows):
        self.model.fit(windows, windows, epochs=2, verbose=0)

    def check(self, window):
        rebuilt = self.model.predict(window, verbose=0)
        error = float(np.mean((rebuilt - window) ** 2))
        self.level = 0.95 * self.level + 0.05 * error
        return error


def vibration(rng, n, span, sensors):
    phase = rng.uniform(0, 6.28, (n, 1, 1))
    wave = np.sin(np.arange(span)[None, :, None] * np.linspace(0.1, 0.5, sensors) + phase)
    return (wave + 0.1 * rng.normal(size=wave.shape)).astype("float32")


def main(args):
    K.utils.set_random_seed(args.seed)
    rng = np.random.default_rng(args.seed)
    monitor = Monitor(args.sensors, args.span)
    monitor.calibrate(vibration(rng, 32, args.span, args.sensors))
    for tick in range(args.ticks):
        error = monitor.check(vibration(rng, 1, args.span, args.sensors))
        if tick % 40 == 0:
            print("tick %d error %.5f" % (tick, error))
    print("level %.5f" % monitor.level)


if __name__ == "__main__":
    ap = argparse.ArgumentParser()
    ap.add_argument("--ticks", type=int, default=440)
    ap.add_argument("--sensors", type=int, default=12)
    ap.add_argument("--span", type=int, default=64)
    ap.add_argument("--seed", type=int, default=31)
    main(ap.parse_args())
