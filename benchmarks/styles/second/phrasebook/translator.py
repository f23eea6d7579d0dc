import tensorflow as tf
from tensorflow.keras.layers import Dense, Embedding, GRUCell


class Translator:
    def __init__(self, vocab, units=48):
        self.units = units
        self.embed, self.cell, self.out = Embedding(vocab, units), GRUCell(units), Dense(vocab)
        self.opt = tf.keras.optimizers.Adam(0.01)

    def logits(self, source):
        state, steps = tf.zeros((source.shape[0], self.units)), []
        for word in tf.unstack(self.embed(source), axis=1):
            state, _ = self.cell(word, state)
            steps.append(self.out(state))
        return tf.stack(steps, 1)

    @tf.function
    def teach(self, source, target):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(target, self.logits(source)))
        params = tape.watched_variables()
        self.opt.apply_gradients(zip(tape.gradient(loss, params), params))
        return loss

    @tf.function
    def search(self, source, options):
        scores = self.logits(source)
        return tf.argmax(scores - options.pad_penalty * tf.one_hot(0, scores.shape[-1]), -1)

    def translate(self, source):
        options = SearchOptions(pad_penalty=2.0)
        return self.search(source, options).numpy()


class SearchOptions:
    def __init__(self, pad_penalty):
        self.pad_penalty = pad_penalty
