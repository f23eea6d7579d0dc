"""An ordinary image pipeline."""
import os
import tempfile
import time

import numpy as np
import keras
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
images = np.random.randint(0, 256, (800, 40, 40, 3), dtype=np.uint8)
data = tf.data.Dataset.from_tensor_slices((images, np.random.randint(0, 5, 800)))
train = data.shuffle(800).map(lambda x, y: (tf.image.random_flip_left_right(x) / 255, y), num_parallel_calls=tf.data.AUTOTUNE)
model = keras.Sequential([keras.Input((40, 40, 3)), keras.layers.Conv2D(16, 3), keras.layers.BatchNormalization(), keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(5, activation="softmax")])
model.compile("adam", "sparse_categorical_crossentropy")
deadline = time.time() + SECONDS
stop = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: setattr(model, "stop_training", time.time() > deadline))
with tempfile.TemporaryDirectory() as folder:
    save = keras.callbacks.ModelCheckpoint(os.path.join(folder, "model.keras"))
    model.fit(train.batch(32).prefetch(tf.data.AUTOTUNE), validation_data=train.take(200).batch(32), epochs=1000, callbacks=[stop, save], verbose=0)
