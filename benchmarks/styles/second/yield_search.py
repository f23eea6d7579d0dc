import numpy as np
import tensorflow as tf
import keras
from keras.layers import Dense


class Study:
    markers = 1200
    plants = 256
    trials = 22
    seed = 6


class Search:
    def __init__(self, study):
        self.study = study
        self.rng = np.random.default_rng(study.seed)
        genotype = self.rng.integers(0, 3, (study.plants, study.markers)).astype("float32") - 1
        effect = self.rng.normal(size=study.markers) * (self.rng.random(study.markers) < 0.05) / 4
        self.x, self.y = genotype, (genotype @ effect).astype("float32")
        self.best = (np.inf, None)

    def candidate(self, width, rate):
        model = keras.Sequential([Dense(width, activation="relu", input_dim=self.study.markers),
                                  Dense(64, activation="relu"), Dense(1)])
        model.compile(optimizer=keras.optimizers.Adam(rate), loss="mse")
        return model

    def trial(self):
        width = int(self.rng.choice([384, 448, 512]))
        rate = float(10 ** self.rng.uniform(-3.5, -2))
        model = self.candidate(width, rate)
        fit = model.fit(self.x, self.y, batch_size=64, epochs=2, validation_split=0.25, verbose=0)
        score = fit.history["val_loss"][-1]
        if score < self.best[0]:
            self.best = (score, width)
        return score


def main():
    np.random.seed(Study.seed)
    tf.set_random_seed(Study.seed)
    search = Search(Study)
    for n in range(Study.trials):
        score = search.trial()
        if n % 3 == 0:
            print(f"trial {n} val mse {score:.4f}")
    print("best mse %.4f at width %d" % search.best)


if __name__ == "__main__":
    main()
