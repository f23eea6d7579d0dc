import numpy as np

VOCAB = 120


def batches(rng, count, size=16, length=32):
    mapping = rng.permutation(VOCAB)
    for _ in range(count):
        x = rng.integers(0, VOCAB, (size, length))
        wrong = rng.random(x.shape) < 0.2
        y = np.where(wrong, rng.integers(0, VOCAB, x.shape), mapping[x])
        yield x.astype("int32"), y.astype("int32")
