import numpy as np
import keras

CONFIG = {
    "length": 600,
    "filters": 64,
    "sequences": 6144,
    "batch_size": 3072,
    "epochs": 2,
}


def build(cfg):
    bases = keras.Input((cfg["length"],), dtype="int32")
    h = keras.layers.Embedding(4, 4)(bases)
    h = keras.layers.Conv1D(cfg["filters"], 9, padding="same", activation="relu")(h)
    h = keras.layers.GlobalAveragePooling1D()(h)
    return keras.Model(bases, keras.layers.Dense(1, activation="sigmoid")(h))


def run(cfg):
    rng = np.random.default_rng(5)
    dna = rng.integers(0, 4, (cfg["sequences"], cfg["length"]), dtype=np.int32)
    is_promoter = rng.integers(0, 2, cfg["sequences"])
    model = build(cfg)
    model.compile(optimizer="rmsprop", loss="binary_crossentropy")
    model.fit(
        dna,
        is_promoter,
        batch_size=cfg["batch_size"],
        epochs=cfg["epochs"],
        verbose=2,
    )


run(CONFIG)
