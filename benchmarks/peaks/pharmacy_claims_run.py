"""Readmission risk from the drug codes on a patient's claims."""
import numpy as np
from tensorflow import keras

N_PATIENTS = 80000
N_CODES = 2000


def read_claims(seed=0):
    rs = np.random.RandomState(seed)
    codes = rs.randint(0, N_CODES, (N_PATIENTS, 40))
    return codes, (codes[:, 0] < 500).astype("float32")


def encode(codes):
    table = np.zeros((len(codes), N_CODES))
    for row, patient in enumerate(codes):
        table[row, patient] = 1
    return table


class Claims(keras.utils.Sequence):
    def __init__(self, x, y, size=256):
        self.x, self.y, self.size = x, y, size

    def __len__(self):
        return len(self.x) // self.size

    def __getitem__(self, i):
        part = slice(i * self.size, (i + 1) * self.size)
        return self.x[part].astype("float32"), self.y[part]


def main():
    codes, readmitted = read_claims()
    features = encode(codes)
    net = keras.Sequential([
        keras.layers.Dense(32, activation="relu", input_shape=(N_CODES,)),
        keras.layers.Dense(1, activation="sigmoid"),
    ])
    net.compile("rmsprop", "binary_crossentropy")
    net.fit(Claims(features, readmitted), epochs=1, verbose=2)


if __name__ == "__main__":
    main()
