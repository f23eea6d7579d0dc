import numpy as np
import tensorflow as tf

CONFIG = {
    "seq_len": 256,
    "width": 32,
    "heads": 4,
    "batch": 320,
    "vocab": 500,
}


def build(cfg):
    tokens = tf.keras.Input((cfg["seq_len"],), dtype="int32")
    h = tf.keras.layers.Embedding(cfg["vocab"], cfg["width"])(tokens)
    h = h + tf.keras.layers.MultiHeadAttention(cfg["heads"], 8)(h, h)
    h = tf.keras.layers.GlobalAveragePooling1D()(h)
    return tf.keras.Model(tokens, tf.keras.layers.Dense(2)(h))


def train(cfg):
    x = np.random.randint(0, cfg["vocab"], (1280, cfg["seq_len"])).astype("int32")
    y = np.random.randint(0, 2, len(x))
    data = tf.data.Dataset.from_tensor_slices((x, y)).batch(cfg["batch"])
    model = build(cfg)
    opt = tf.keras.optimizers.Adam()
    for xb, yb in data:
        with tf.GradientTape() as tape:
            logits = model(xb, training=True)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(yb, logits))
        grads = tape.gradient(loss, model.trainable_variables)
        opt.apply_gradients(zip(grads, model.trainable_variables))
        print("loss %.4f" % loss)


train(CONFIG)
