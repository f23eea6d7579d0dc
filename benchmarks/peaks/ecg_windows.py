import numpy as np
from tensorflow import keras

WINDOW = 512
LEADS = 12

rng = np.random.default_rng(3)
signal = rng.standard_normal((64000, LEADS)).astype(np.float32)
signal -= signal.mean(axis=0)

windows = []
targets = []
for start in range(len(signal) - WINDOW):
    windows.append(signal[start:start + WINDOW])
    targets.append(signal[start + WINDOW, 0])

X = np.stack(windows)
y = np.array(targets)

net = keras.Sequential([
    keras.layers.Conv1D(8, 9, strides=4, activation="relu", input_shape=(WINDOW, LEADS)),
    keras.layers.GlobalAveragePooling1D(),
    keras.layers.Dense(1),
])
net.compile("adam", "mse")
for step in range(120):
    pick = rng.integers(0, len(X), 32)
    loss = net.train_on_batch(np.array([X[i] for i in pick]), y[pick])
print("loss", loss)
