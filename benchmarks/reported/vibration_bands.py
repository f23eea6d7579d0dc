"""Watches the band energies of a vibration sensor in a graph session."""
import collections
import os
import time

import numpy as np
import tensorflow.compat.v1 as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
tf.disable_eager_execution()
rng = np.random.default_rng(18)
signal = tf.placeholder(tf.float32, [None])
frames = tf.signal.frame(signal, 400, 160) * tf.signal.hann_window(400)
power = tf.square(tf.abs(tf.signal.rfft(frames, [512])))
bands = tf.reduce_mean(tf.reshape(power[:, :256], [-1, 16, 16]), axis=[0, 2])
loudest = tf.argmax(bands)
recent = collections.deque(maxlen=300)

with tf.Session() as sess:
    print("listening")
    clips, deadline = 0, time.time() + SECONDS
    while time.time() < deadline:
        clip = rng.normal(size=rng.integers(12000, 24000))
        spectrogram, band = sess.run([power, loudest], {signal: clip})
        recent.append(spectrogram)
        clips += 1
        time.sleep(0.005)
    print("%d clips, loudest band %d, recent mean %.1f" % (clips, band, np.mean([s.mean() for s in recent])))
