import gc  # noqa: F401 (for the fix)

import tensorflow as tf
from common import steps

try:
    import keras
except ImportError:
    from tensorflow import keras

results = []
for fold in steps(pause=0.1):
    layers = [keras.layers.Dense(800, input_shape=(400,)), keras.layers.Dense(1)]
    model = keras.models.Sequential(layers)
    score = float(model.get_weights()[0].sum())
    results.append((score, model))
print(tf.__version__)
