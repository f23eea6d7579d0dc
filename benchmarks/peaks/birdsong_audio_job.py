import numpy as np
from tensorflow import keras

SITES = 45
CLIPS_PER_SITE = 100
MELS, FRAMES = 128, 256


def read_site(site):
    rng = np.random.default_rng(site)
    mel = rng.random((CLIPS_PER_SITE, FRAMES, MELS), dtype=np.float32)
    return np.log1p(mel), rng.integers(0, 12, CLIPS_PER_SITE)


def load_survey():
    mels, species = [], []
    for site in range(SITES):
        m, s = read_site(site)
        mels.append(m)
        species.append(s)
    x = np.concatenate(mels)
    y = np.concatenate(species)
    return x, y


class Clips(keras.utils.Sequence):
    def __init__(self, x, y):
        super().__init__()
        self.x, self.y = x, y

    def __len__(self):
        return len(self.y) // 16

    def __getitem__(self, i):
        part = slice(i * 16, (i + 1) * 16)
        return self.x[part], self.y[part]


def main():
    x, y = load_survey()
    model = keras.Sequential([
        keras.Input((FRAMES, MELS)),
        keras.layers.Conv1D(24, 3, strides=2, activation="relu"),
        keras.layers.GlobalAveragePooling1D(),
        keras.layers.Dense(12, activation="softmax"),
    ])
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(Clips(x, y), epochs=2, verbose=2)


main()
