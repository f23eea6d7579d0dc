import tensorflow as tf
from tensorflow.keras import layers as L

from feed import SceneFeed

CONFIG = {"scenes": 64, "side": 96, "crop": 30, "batch": 16, "epochs": 14, "steps": 260, "seed": 2}


class Progress(tf.keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        print("epoch %d loss %.5f" % (epoch + 1, logs["loss"]))


def main():
    tf.keras.utils.set_random_seed(CONFIG["seed"])
    model = tf.keras.Sequential([
        L.Conv2D(16, 3, strides=2, activation="relu"),
        L.Conv2D(16, 3, strides=2, activation="relu"),
        L.GlobalAveragePooling2D(),
        L.Dense(1),
    ])
    model.compile("adam", "mse")
    result = model.fit(SceneFeed(CONFIG).training(), epochs=CONFIG["epochs"], steps_per_epoch=CONFIG["steps"],
                       callbacks=[Progress()], verbose=0)
    print("ice fraction mse %.5f" % result.history["loss"][-1])


if __name__ == "__main__":
    main()
