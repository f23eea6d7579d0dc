import argparse
import numpy as np
import keras

p = argparse.ArgumentParser()
p.add_argument("--epochs", type=int, default=2)
p.add_argument("--batch-size", type=int, default=1024)
p.add_argument("--lr", type=float, default=1e-3)
args = p.parse_args()

rng = np.random.default_rng(0)
x = rng.integers(0, 256, (2048, 64, 64, 3), dtype=np.uint8)
y = rng.integers(0, 6, len(x))

model = keras.Sequential([
    keras.Input((64, 64, 3)),
    keras.layers.Rescaling(1 / 255),
    keras.layers.Conv2D(40, 3, padding="same", activation="relu"),
    keras.layers.MaxPooling2D(4),
    keras.layers.Conv2D(32, 3, padding="same", activation="relu"),
    keras.layers.GlobalAveragePooling2D(),
    keras.layers.Dense(6, activation="softmax"),
])
model.compile(keras.optimizers.Adam(args.lr), "sparse_categorical_crossentropy")
model.fit(x, y, batch_size=args.batch_size, epochs=args.epochs, verbose=2)
