import numpy as np
import tensorflow as tf

PAPERS, WORDS, TOPICS = 17000, 64, 7
rng = np.random.default_rng(2)

pairs = np.unique(rng.integers(0, PAPERS, (PAPERS * 6, 2)), axis=0)
degree = np.bincount(pairs[:, 0], minlength=PAPERS)
weights = (1.0 / degree[pairs[:, 0]]).astype("float32")
links = tf.SparseTensor(pairs, weights, (PAPERS, PAPERS))
adjacency = tf.sparse.to_dense(links)

abstracts = tf.constant(rng.random((PAPERS, WORDS), dtype=np.float32))
topic = tf.constant(rng.integers(0, TOPICS, PAPERS))


def propagate(a, h):
    if isinstance(a, tf.SparseTensor):
        return tf.sparse.sparse_dense_matmul(a, h)
    return tf.matmul(a, h)


first, second = tf.keras.layers.Dense(16), tf.keras.layers.Dense(TOPICS)
opt = tf.keras.optimizers.Adam(0.01)

for epoch in range(4):
    with tf.GradientTape() as tape:
        hidden = tf.nn.relu(propagate(adjacency, first(abstracts)))
        logits = propagate(adjacency, second(hidden))
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(topic, logits))
    params = first.trainable_weights + second.trainable_weights
    opt.apply_gradients(zip(tape.gradient(loss, params), params))
    print("epoch", epoch, float(loss))
