import numpy as np
import keras
from keras.layers import Conv2D, Dense, Dropout, Flatten, Input, MaxPooling2D

rng = np.random.default_rng(8)
coins = rng.random((64, 96, 96, 3), dtype=np.float32)
grades = rng.integers(0, 7, 64)

model = keras.Sequential()
model.add(Input((96, 96, 3)))
model.add(Conv2D(16, 3, activation="relu"))
model.add(Conv2D(32, 3, activation="relu"))
model.add(MaxPooling2D())
model.add(Flatten())
model.add(Dense(768, activation="relu"))
model.add(Dropout(0.3))
model.add(Dense(7, activation="softmax"))

model.compile(optimizer="adam", loss="sparse_categorical_crossentropy")
model.fit(coins, grades, batch_size=16, epochs=2, verbose=2)
