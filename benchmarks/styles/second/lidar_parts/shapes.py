from numpy import cos, pi, sin, stack


def scan(rng, n, jitter=0.05):
    u, v = rng.uniform(0, 2 * pi, (2, n))
    ring = 1 + 0.3 * cos(v)
    clean = stack([ring * cos(u), ring * sin(u), 0.3 * sin(v)], axis=1)
    noisy = clean + jitter * rng.normal(size=clean.shape)
    return noisy.astype("float32"), clean.astype("float32")
