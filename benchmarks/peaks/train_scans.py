import random
import numpy as np
import keras
import scan_io


def load_all():
    scans, labels = [], []
    for name in scan_io.list_scans():
        pixels, label = scan_io.read_scan(name)
        scans.append(pixels)
        labels.append(label)
    return scans, labels


def build():
    inp = keras.Input((None, None, 3))
    h = keras.layers.Resizing(64, 64)(inp)
    h = keras.layers.Conv2D(8, 3, activation="relu")(h)
    h = keras.layers.GlobalMaxPooling2D()(h)
    model = keras.Model(inp, keras.layers.Dense(1, activation="sigmoid")(h))
    model.compile("adam", "binary_crossentropy")
    return model


def main():
    scans, labels = load_all()
    model = build()
    for step in range(60):
        ids = random.sample(range(len(scans)), 4)
        loss = model.train_on_batch(np.stack([scans[i] for i in ids]), np.array([labels[i] for i in ids]))
    print("final loss", float(loss))


main()
