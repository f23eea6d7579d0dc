import numpy as np
import tensorflow as tf
from tensorflow.keras.layers import Dense

settings = {"days": 460, "rows": 1024, "dim": 128, "batch": 128, "seed": 6}


def fetch_day(day):
    rs = np.random.RandomState(settings["seed"] + day)
    x = rs.randn(settings["rows"], settings["dim"]).astype("float32")
    return x, (x[:, :3].sum(axis=1, keepdims=True) > np.sin(day / 40)).astype("float32")


def as_dataset(x, y):
    def chunks():
        for lo in range(0, len(x), settings["batch"]):
            yield x[lo:lo + settings["batch"]], y[lo:lo + settings["batch"]]

    return tf.data.Dataset.from_generator(chunks, (tf.float32, tf.float32))


def main():
    tf.random.set_seed(settings["seed"])
    model = tf.keras.Sequential([Dense(32, "relu", input_shape=(settings["dim"],)), Dense(1, "sigmoid")])
    opt = tf.keras.optimizers.Adam()
    bce = tf.keras.losses.BinaryCrossentropy()
    for day in range(settings["days"]):
        for xb, yb in as_dataset(*fetch_day(day)):
            with tf.GradientTape() as tape:
                loss = bce(yb, model(xb))
            opt.apply_gradients(zip(tape.gradient(loss, model.trainable_weights), model.trainable_weights))
        if day % 25 == 0:
            print("day", day, "loss", round(float(loss), 5))
    print("loss", round(float(loss), 5))


main()
