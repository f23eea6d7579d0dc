import tensorflow as tf


class Monitor:
    def __init__(self, window):
        self.window = window
        self.log = {"loss": [], "logits": []}

    def record(self, loss, logits):
        self.log["loss"].append(float(loss))
        self.log["logits"].append(logits)

    def loss(self):
        tail = self.log["loss"][-self.window:]
        return sum(tail) / len(tail)

    def confidence(self):
        recent = tf.concat(self.log["logits"][-self.window:], axis=0)
        return float(tf.reduce_mean(tf.reduce_max(tf.nn.softmax(recent), axis=-1)))
