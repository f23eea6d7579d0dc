"""Learn a transcription factor motif and follow how its saliency settles."""
import numpy as np
import tensorflow as tf
from tensorflow.keras import layers


class Config:
  length = 600
  batch = 48
  steps = 900
  window = 10
  motif = [2, 0, 3, 0, 0, 2, 1, 3]


def sequences(rng):
  bases = rng.randint(4, size=(Config.batch, Config.length))
  bound = rng.rand(Config.batch) < 0.5
  for row in np.flatnonzero(bound):
    at = rng.randint(Config.length - 8)
    bases[row, at:at + 8] = Config.motif
  return np.eye(4, dtype="float32")[bases], bound.astype("float32")[:, None]


def main():
  tf.random.set_seed(8)
  rng = np.random.RandomState(8)
  net = tf.keras.Sequential([
    layers.Conv1D(24, 10, activation="relu", input_shape=(Config.length, 4)),
    layers.GlobalMaxPooling1D(),
    layers.Dense(1)])
  opt = tf.keras.optimizers.Adam(4e-3)

  @tf.function
  def fit_batch(x, y):
    with tf.GradientTape() as tape:
      tape.watch(x)
      loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(y, net(x)))
    grads, dx = tape.gradient(loss, [net.trainable_variables, x])
    opt.apply_gradients(zip(grads, net.trainable_variables))
    return loss, dx * x

  report = {"loss": [], "saliency": []}
  for step in range(1, Config.steps + 1):
    loss, saliency = fit_batch(*sequences(rng))
    report["loss"].append(float(loss))
    report["saliency"].append(saliency.numpy())
    if step % 100 == 0:
      recent = np.stack(report["saliency"][-Config.window:])
      print("step", step, "loss %.4f" % loss, "saliency %.5f" % np.abs(recent).sum())
  print("mean loss %.5f" % np.mean(report["loss"]))


if __name__ == "__main__":
  main()
