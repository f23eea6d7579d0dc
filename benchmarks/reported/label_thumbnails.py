"""Label uploaded pictures from their thumbnails."""
import collections
import os
import tempfile
import time

import keras
import numpy as np
from PIL import Image

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(0)

model = keras.Sequential([
    keras.Input((64, 64, 3)),
    keras.layers.Rescaling(1 / 255),
    keras.layers.Conv2D(16, 3, activation="relu"),
    keras.layers.GlobalAveragePooling2D(),
    keras.layers.Dense(6),
])


def thumbnail(path):
    return np.asarray(Image.open(path).convert("RGB").resize((64, 64)), "float32")


with tempfile.TemporaryDirectory() as folder:
    paths = [os.path.join(folder, "%d.jpg" % i) for i in range(40)]
    for path in paths:
        size = (int(rng.integers(300, 900)), int(rng.integers(300, 900)), 3)
        Image.fromarray(rng.integers(0, 256, size, dtype="uint8")).save(path)
    print("labelling")
    labels, deadline = collections.Counter(), time.time() + SECONDS
    while time.time() < deadline:
        batch = np.stack([thumbnail(path) for path in rng.choice(paths, 8)])
        labels.update(model.predict_on_batch(batch).argmax(axis=1).tolist())
print("%d pictures" % sum(labels.values()))
