import numpy as np
import keras
from keras import layers

USERS, MOVIES = 14000, 9000


class Retriever(keras.Model):
    def __init__(self, dim=32):
        super().__init__()
        self.user = layers.Embedding(USERS, dim)
        self.scores = layers.Dense(MOVIES)

    def call(self, user_ids):
        return self.scores(self.user(user_ids))


def train(model, rng):
    who = rng.integers(0, USERS, 30000)
    watched = rng.integers(0, MOVIES, 30000)
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    model.fit(who, watched, batch_size=256, epochs=1, verbose=2)


def top_pick(model):
    everyone = np.arange(USERS)
    best = model.predict(everyone, batch_size=256, verbose=0).argmax(axis=1)
    return dict(zip(everyone.tolist(), best.tolist()))


if __name__ == "__main__":
    retriever = Retriever()
    train(retriever, np.random.default_rng(0))
    picks = top_pick(retriever)
    print(len(set(picks.values())), "distinct movies recommended")
