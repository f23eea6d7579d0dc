import tensorflow as tf

EVENTS = 18000
WINDOW = 6000


def read_event(event_id):
    trace = tf.random.stateless_uniform((WINDOW, 3), seed=[event_id, 7])
    return trace - 0.5, tf.cast(event_id % 7, tf.float32)


def make_input(batch_size):
    return (
        tf.data.Dataset.range(EVENTS)
        .map(read_event)
        .shuffle(EVENTS)
        .batch(batch_size)
        .prefetch(2)
    )


def make_model():
    return tf.keras.Sequential([
        tf.keras.Input((WINDOW, 3)),
        tf.keras.layers.Conv1D(8, 20, strides=20, activation="relu"),
        tf.keras.layers.GlobalAveragePooling1D(),
        tf.keras.layers.Dense(1),
    ])


magnitude = make_model()
magnitude.compile("adam", "mae")
magnitude.fit(make_input(32), epochs=1, verbose=2)
