"""Keyword spotting on utterances as they arrive."""
import os
import time

import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
BANDS, WORDS = 40, 12
rng = np.random.default_rng(0)

model = keras.Sequential([
    keras.Input((None, BANDS)),
    keras.layers.Conv1D(32, 5, padding="same", activation="relu"),
    keras.layers.Conv1D(32, 5, padding="same", activation="relu"),
    keras.layers.GlobalMaxPooling1D(),
    keras.layers.Dense(WORDS, activation="softmax"),
])
model.compile("adam", "sparse_categorical_crossentropy", jit_compile=True)


def utterance():
    frames = int(rng.integers(80, 1600))
    return rng.normal(size=(1, frames, BANDS)).astype("float32")


print("listening")
heard = np.zeros(WORDS, int)
deadline = time.time() + SECONDS + 8
while time.time() < deadline:
    features = utterance()
    scores = model.predict_on_batch(features)
    heard[scores.argmax()] += 1
print("%d utterances, commonest word %d" % (heard.sum(), heard.argmax()))
