import numpy as np
import tensorflow as tf
from tensorflow import keras as K

from gauges import Archive, readings

OPTS = {"steps": 4500, "spans": (48, 96, 144), "batch": 32}


def main():
    K.utils.set_random_seed(17)
    rng = np.random.default_rng(17)
    net = K.Sequential([K.Input((None, 1)), K.layers.Conv1D(16, 7, padding="causal", activation="relu"),
                        K.layers.Dense(1)])
    opt = K.optimizers.Adam(2e-3)

    @tf.function
    def step(series):
        with tf.GradientTape() as tape:
            guess = net(series[:, :-1])
            loss = tf.reduce_mean(tf.square(guess - series[:, 1:]))
        opt.apply_gradients(zip(tape.gradient(loss, net.trainable_weights), net.trainable_weights))
        return loss, guess - series[:, 1:]

    archive, curve = Archive(60), []
    for i in range(OPTS["steps"]):
        loss, residual = step(readings(rng, OPTS["batch"], OPTS["spans"][i % 3]))
        archive.add(i, residual)
        curve.append(float(loss))
        if i % 500 == 0:
            print(f"step {i} loss {curve[-1]:.5f} bias {archive.bias():.5f}")
    print(f"mean loss {np.mean(curve):.5f}")


if __name__ == "__main__":
    main()
