import tensorflow as tf

FRAMES = 7000
SHUFFLE = 6000
BATCH = 32


def decode(frame_id):
    frame = tf.random.stateless_uniform((80, 212, 3), seed=[frame_id, 7])
    return frame, tf.reduce_mean(frame[:, :106]) - tf.reduce_mean(frame[:, 106:])


def make_dataset():
    return (
        tf.data.Dataset.range(FRAMES)
        .map(decode)
        .shuffle(SHUFFLE)
        .batch(BATCH)
        .prefetch(1)
    )


pilot = tf.keras.Sequential([
    tf.keras.layers.Conv2D(8, 5, strides=4, activation="elu", input_shape=(80, 212, 3)),
    tf.keras.layers.Conv2D(8, 3, strides=2, activation="elu"),
    tf.keras.layers.Flatten(),
    tf.keras.layers.Dense(1),
])
pilot.compile("adam", "mse")
pilot.fit(make_dataset(), epochs=1, verbose=2)
