import numpy as np


class Index:
    def __init__(self, vectors, labels):
        self.vectors = vectors
        self.labels = labels

    def classify(self, queries):
        dist = ((queries[:, None, :] - self.vectors[None, :, :]) ** 2).sum(axis=-1)
        return self.labels[dist.argmin(axis=1)]
