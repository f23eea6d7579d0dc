import numpy as np
import tensorflow as tf
from tensorflow import keras as K

CONF = {"steps": 14000, "buckets": (16, 32, 48), "batch": 32, "keep": 20}

K.utils.set_random_seed(14)
rng = np.random.default_rng(14)
model = K.Sequential([K.Input((None, 8)), K.layers.Conv1D(48, 3, activation="relu"),
                      K.layers.GlobalAveragePooling1D(), K.layers.Dense(1)])
opt = K.optimizers.SGD(0.02)
opt.build(model.trainable_variables)


@tf.function
def run_batch(x, y, learn):
    with tf.GradientTape() as tape:
        out = model(x, training=learn)
        loss = tf.reduce_mean((out - y) ** 2)
    if learn:
        opt.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
    return loss, out


history, outputs = [], []
for step in range(CONF["steps"]):
    x = rng.standard_normal((CONF["batch"], rng.choice(CONF["buckets"]), 8), dtype=np.float32)
    y = 3 * np.abs(x[:, :, :1]).mean(axis=1)
    loss, out = run_batch(x, y, step % 10 != 0)
    history.append(float(loss))
    outputs.append(out)
    if len(outputs) > CONF["keep"]:
        outputs.pop(0)
    if step % 1000 == 0:
        print(f"step {step} loss {np.mean(history[-50:]):.5f} spread {np.std(outputs):.4f}")
print(f"final loss {np.mean(history[-50:]):.5f}")
