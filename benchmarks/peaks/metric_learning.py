import numpy as np
import keras


class Retrieval:
    def __init__(self, n=2600, dim=64):
        rng = np.random.default_rng(2)
        self.y = rng.integers(0, 20, n)
        self.x = (rng.standard_normal((n, 100)) + self.y[:, None] * 0.1).astype("float32")
        inp = keras.Input((100,))
        emb = keras.layers.Dense(dim, activation="tanh")(inp)
        self.encoder = keras.Model(inp, emb)
        self.model = keras.Model(inp, keras.layers.Dense(20, activation="softmax")(emb))
        self.model.compile("adam", "sparse_categorical_crossentropy")

    def fit(self):
        self.model.fit(self.x, self.y, batch_size=64, epochs=3, verbose=2)

    def recall_at_1(self):
        z = self.encoder.predict(self.x, batch_size=256, verbose=0)
        dist = ((z[:, None, :] - z[None, :, :]) ** 2).sum(-1)
        np.fill_diagonal(dist, np.inf)
        return np.mean(self.y[dist.argmin(1)] == self.y)


job = Retrieval()
job.fit()
print("R@1", job.recall_at_1())
