from collections import deque as dq

import numpy as np
import tensorflow as tf
from tensorflow.keras.layers import Dense

LOOKBACK = 48
HORIZON = 630


class Forecaster:
    def __init__(self):
        self.model = tf.keras.Sequential([Dense(64, activation="tanh", input_shape=(LOOKBACK,)), Dense(1)])
        self.model.compile(optimizer="adam", loss="mse")
        self.context = dq(maxlen=LOOKBACK)

    def fit(self, series):
        x = np.stack([series[i:i + LOOKBACK] for i in range(len(series) - LOOKBACK)])
        self.model.fit(x, series[LOOKBACK:], epochs=3, verbose=0)
        self.context.extend(series[-LOOKBACK:])

    def next_value(self):
        window = np.array(self.context, dtype="float32")[np.newaxis]
        return float(self.model.predict(window, verbose=0)[0, 0])


tf.keras.utils.set_random_seed(17)
t = np.arange(1500 + HORIZON)
load = (np.sin(t / 3.8) + 0.4 * np.sin(t / 26.7) + 0.1 * np.random.randn(len(t))).astype("float32")

fc = Forecaster()
fc.fit(load[:1500])
abs_err = 0.0
for n, actual in enumerate(load[1500:], start=1):
    abs_err += abs(fc.next_value() - actual)
    fc.context.append(actual)
    if n % 50 == 1:
        print("hour %d MAE %.4f" % (n, abs_err / n))
print("MAE %.4f" % (abs_err / HORIZON))
