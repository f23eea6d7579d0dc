import argparse
import numpy as np
import tensorflow as tf


class FoldClassifier(tf.keras.Model):
    def __init__(self, folds):
        super().__init__()
        self.embed = tf.keras.layers.Embedding(21, 32)
        self.attend = tf.keras.layers.MultiHeadAttention(4, 8)
        self.out = tf.keras.layers.Dense(folds)

    def call(self, residues):
        h = self.embed(residues)
        h = h + self.attend(h, h)
        return self.out(tf.reduce_mean(h, axis=1))


def run(args):
    rs = np.random.RandomState(4)
    residues = rs.randint(0, 21, (1280, 256))
    folds = rs.randint(0, 10, 1280)
    data = tf.data.Dataset.from_tensor_slices((residues, folds))
    data = data.batch(args.batch)
    model = FoldClassifier(10)
    opt = tf.keras.optimizers.Adam(args.lr)
    for step, (x, y) in enumerate(data):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(y, model(x)))
        grads = tape.gradient(loss, model.trainable_variables)
        opt.apply_gradients(zip(grads, model.trainable_variables))
        print(step, float(loss))


if __name__ == "__main__":
    ap = argparse.ArgumentParser()
    ap.add_argument("--lr", type=float, default=1e-3)
    ap.add_argument("--batch", type=int, default=320)
    run(ap.parse_args())
