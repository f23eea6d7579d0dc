import numpy as np
import tensorflow as tf


def load_windows():
    rng = np.random.default_rng(5)
    x = rng.random((70000, 1024), dtype=np.float32)
    return x, x[:, :8].sum(axis=1, keepdims=True)


def input_fn(x, y):
    ds = tf.data.Dataset.from_tensor_slices((x, y))
    ds = ds.repeat().batch(64)
    return tf.data.make_one_shot_iterator(ds).get_next()


def main(_):
    windows, wear = load_windows()
    xb, yb = input_fn(windows, wear)
    hidden = tf.layers.dense(xb, 32, tf.nn.relu)
    loss = tf.losses.mean_squared_error(yb, tf.layers.dense(hidden, 1))
    train_op = tf.train.AdamOptimizer(1e-3).minimize(loss)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        for step in range(300):
            _, value = sess.run([train_op, loss])
            if step % 100 == 0:
                print("step %d loss %.4f" % (step, value))


if __name__ == "__main__":
    tf.app.run()
