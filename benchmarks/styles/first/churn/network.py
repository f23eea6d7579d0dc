import tensorflow.compat.v1 as tf


class Classifier:
    def __init__(self, features, classes):
        self.x = tf.placeholder(tf.float32, [None, features])
        self.y = tf.placeholder(tf.int64, [None])
        self.w1 = tf.get_variable("w1", [features, 128])
        self.w2 = tf.get_variable("w2", [128, classes])
        self.logits = self.forward(self.x)
        self.loss = tf.losses.sparse_softmax_cross_entropy(self.y, self.logits)
        self.train_op = tf.train.AdamOptimizer(1e-3).minimize(self.loss)

    def forward(self, x):
        return tf.matmul(tf.nn.relu(tf.matmul(x, self.w1)), self.w2)
