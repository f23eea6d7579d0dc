import numpy as np
from tensorflow import keras
from tensorflow.keras import layers

CONFIG = {
    "tile": 128,
    "filters": 16,
    "batch_size": 192,
    "epochs": 1,
}


def build(cfg):
    tile = keras.Input((cfg["tile"], cfg["tile"], 2))
    a = layers.Conv2D(cfg["filters"], 3, padding="same", activation="relu")(tile)
    b = layers.MaxPooling2D()(a)
    b = layers.Conv2D(cfg["filters"], 3, padding="same", activation="relu")(b)
    b = layers.UpSampling2D()(b)
    mask = layers.Conv2D(1, 1, activation="sigmoid")(layers.Concatenate()([a, b]))
    return keras.Model(tile, mask)


def train(cfg):
    rng = np.random.default_rng(2)
    radar = rng.random((384, cfg["tile"], cfg["tile"], 2), dtype=np.float32)
    water = (radar[..., :1] < 0.3).astype(np.uint8)
    model = build(cfg)
    model.compile("adam", "binary_crossentropy")
    model.fit(radar, water, batch_size=cfg["batch_size"], epochs=cfg["epochs"], verbose=2)


train(CONFIG)
