"""Train with mixup batches that are prepared by worker threads."""
import os
import time

import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(0)
images = rng.random((512, 48, 48, 3), dtype="float32")
labels = np.eye(10, dtype="float32")[rng.integers(0, 10, 512)]


class Mixup(keras.utils.PyDataset):
    def __len__(self):
        return 16

    def __getitem__(self, index):
        a, b = np.random.randint(0, len(images), (2, 32))
        share = np.float32(np.random.beta(0.4, 0.4))
        return share * images[a] + (1 - share) * images[b], share * labels[a] + (1 - share) * labels[b]


class TimeLimit(keras.callbacks.Callback):
    def on_train_begin(self, logs=None):
        self.deadline = time.time() + SECONDS

    def on_epoch_end(self, epoch, logs=None):
        self.model.stop_training = time.time() > self.deadline


model = keras.Sequential([
    keras.Input((48, 48, 3)),
    keras.layers.Conv2D(8, 3, strides=2, activation="relu"),
    keras.layers.Flatten(),
    keras.layers.Dense(10, activation="softmax"),
])
model.compile("adam", "categorical_crossentropy")
print("training")
history = model.fit(Mixup(workers=3, max_queue_size=8), epochs=100000, verbose=0, callbacks=[TimeLimit()])
print("%d epochs" % len(history.epoch))
