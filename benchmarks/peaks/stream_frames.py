import tensorflow as tf
import keras

N_FRAMES = 8000


def decode(i):
    frame = tf.random.stateless_uniform((128, 128, 3), seed=[i, 7])
    return frame, i % 5


def pipeline():
    return (
        tf.data.Dataset.range(N_FRAMES)
        .map(decode, num_parallel_calls=2)
        .shuffle(N_FRAMES)
        .batch(32)
        .prefetch(2)
    )


model = keras.Sequential([
    keras.Input((128, 128, 3)),
    keras.layers.AveragePooling2D(8),
    keras.layers.Conv2D(8, 3, activation="relu"),
    keras.layers.Flatten(),
    keras.layers.Dense(5, activation="softmax"),
])
model.compile("sgd", "sparse_categorical_crossentropy")
model.fit(pipeline(), epochs=1, verbose=2)
