import numpy as np
from tensorflow import keras
from tensorflow.keras import layers

SIZE = 168

films = np.random.rand(48, SIZE, SIZE, 1).astype("float32")
finding = np.random.randint(0, 2, 48)

model = keras.Sequential([
    keras.Input((SIZE, SIZE, 1)),
    layers.Conv2D(16, 3, padding="same", activation="relu"),
    layers.MaxPooling2D(),
    layers.Conv2D(32, 3, padding="same", activation="relu"),
    layers.Flatten(),
    layers.Dense(256, activation="relu"),
    layers.Dropout(0.3),
    layers.Dense(1, activation="sigmoid"),
])
model.compile(optimizer="adam", loss="binary_crossentropy", metrics=["accuracy"])
model.fit(films, finding, batch_size=8, epochs=2, verbose=2)
