import numpy as np
import tensorflow as tf

STATIONS = 100
rs = np.random.RandomState(1)
background = rs.randn(256, 2000, 3).astype(np.float32)

traces, picks = [], []
for station in range(STATIONS):
    gain = np.float32(rs.uniform(0.5, 2.0))
    traces.append(background * gain)
    picks.append(rs.randint(0, 2, 256))

waveforms = np.stack(traces)
picks = np.stack(picks)

inp = tf.keras.Input((2000, 3))
h = tf.keras.layers.Conv1D(8, 9, strides=4, activation="relu")(inp)
h = tf.keras.layers.GlobalMaxPooling1D()(h)
model = tf.keras.Model(inp, tf.keras.layers.Dense(1, activation="sigmoid")(h))
model.compile("adam", "binary_crossentropy")

for step in range(120):
    s, i = rs.randint(STATIONS), rs.randint(0, 224)
    loss = model.train_on_batch(waveforms[s][i:i + 32], picks[s][i:i + 32])
    if step % 40 == 0:
        print(step, loss)
