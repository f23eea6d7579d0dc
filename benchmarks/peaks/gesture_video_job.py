import random

import numpy as np
import tensorflow as tf

L = tf.keras.layers
CLIP = (16, 64, 64, 3)
N_VIDEOS = 1700


def decode(video_id):
    rng = np.random.RandomState(video_id)
    frames = rng.randint(0, 256, CLIP).astype(np.uint8)
    blurred = (frames.astype(np.uint16) + np.roll(frames, 1, axis=0)) // 2
    exposure = np.percentile(blurred, 99)
    return np.clip(blurred * (255 / exposure), 0, 255).astype(np.uint8)


library = []
for vid in range(N_VIDEOS):
    clip = decode(vid)
    library.append((clip.astype(np.float32), vid % 6))
    if vid % 400 == 0:
        print("decoded", vid)

model = tf.keras.Sequential([
    L.Lambda(lambda v: tf.cast(v, tf.float32) / 255.0, input_shape=CLIP),
    L.Conv3D(8, (2, 4, 4), strides=(2, 4, 4), activation="relu"),
    L.GlobalAveragePooling3D(),
    L.Dense(6, activation="softmax"),
])
model.compile("sgd", "sparse_categorical_crossentropy")

for step in range(60):
    clips, gestures = zip(*random.sample(library, 4))
    loss = model.train_on_batch(np.array(clips), np.array(gestures))
print("final loss", loss)
