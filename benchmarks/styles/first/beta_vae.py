import numpy as np
import tensorflow as tf
from tensorflow import keras as K


class Settings:
    steps = 68
    batch = 64
    latent = 8
    max_beta = 0.5


class Trainer:
    def __init__(self):
        self.enc = K.Sequential([K.Input((40,)), K.layers.Dense(64, "relu"), K.layers.Dense(64, "relu"),
                                 K.layers.Dense(2 * Settings.latent)])
        self.dec = K.Sequential([K.Input((Settings.latent,)), K.layers.Dense(64, "relu"),
                                 K.layers.Dense(64, "relu"), K.layers.Dense(40)])
        self.params = self.enc.trainable_variables + self.dec.trainable_variables
        self.opt = K.optimizers.Adam(3e-3)

    @tf.function
    def step(self, x, eps, beta):
        with tf.GradientTape() as tape:
            mu, logvar = tf.split(self.enc(x), 2, axis=1)
            z = mu + eps * tf.exp(0.5 * logvar)
            rec = tf.reduce_mean(tf.reduce_sum((self.dec(z) - x) ** 2, axis=1))
            kl = -0.5 * tf.reduce_mean(tf.reduce_sum(1 + logvar - mu ** 2 - tf.exp(logvar), axis=1))
            loss = rec + beta * kl
        self.opt.apply_gradients(zip(tape.gradient(loss, self.params), self.params))
        return rec, kl


def main():
    K.utils.set_random_seed(21)
    rng = np.random.RandomState(21)
    basis = rng.randn(5, 40) / 2
    trainer = Trainer()
    for it in range(Settings.steps):
        x = np.tanh(rng.randn(Settings.batch, 5) @ basis).astype(np.float32)
        eps = rng.randn(Settings.batch, Settings.latent).astype(np.float32)
        beta = Settings.max_beta * (it + 1) / Settings.steps
        rec, kl = trainer.step(x, eps, beta)
        if it % 10 == 0:
            print(f"it {it} rec {rec:.4f} kl {kl:.4f}")
    print(f"done rec {rec:.4f} kl {kl:.4f}")


if __name__ == "__main__":
    main()
