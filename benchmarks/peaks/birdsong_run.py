import argparse

import keras
import numpy as np


class Recordings:
    def __init__(self, count, species):
        self.rng = np.random.default_rng(11)
        self.species = species
        self.items = []
        self.labels = []
        for n in range(count):
            audio, label = self.read_clip(n)
            self.items.append(self.spectrogram(audio))
            self.labels.append(label)

    def read_clip(self, n):
        label = n % self.species
        t = np.arange(64000) / 16000
        return np.sin(6.28 * (900 + 200 * label) * t) + self.rng.normal(size=t.size), label

    @staticmethod
    def spectrogram(audio):
        frames = audio.reshape(-1, 256) * np.hanning(256)
        power = np.abs(np.fft.rfft(frames, n=512))
        return np.log1p(power)

    def batches(self, size):
        while True:
            idx = self.rng.integers(0, len(self.items), size)
            yield (np.array([self.items[i] for i in idx], "float32"),
                   np.array([self.labels[i] for i in idx]))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--clips", type=int, default=2400)
    parser.add_argument("--species", type=int, default=12)
    args = parser.parse_args()
    data = Recordings(args.clips, args.species)
    model = keras.Sequential([
        keras.Input((250, 257)),
        keras.layers.Conv1D(16, 3, strides=2, activation="relu"),
        keras.layers.GlobalAveragePooling1D(),
        keras.layers.Dense(args.species, activation="softmax"),
    ])
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(data.batches(16), steps_per_epoch=25, epochs=2, verbose=2)


if __name__ == "__main__":
    main()
