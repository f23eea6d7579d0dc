import numpy as np


def readings(rng, n, span):
    hours = np.arange(span)[None, :, None] + rng.uniform(0, 700, (n, 1, 1))
    level = np.sin(hours / 1.977) + 0.4 * np.sin(hours / 3.81)
    return (level + 0.05 * rng.normal(size=level.shape)).astype("float32")


class Archive:
    def __init__(self, horizon):
        self.horizon = horizon
        self.by_step = {}

    def add(self, step, residual):
        self.by_step[step] = residual
        self.by_step.pop(step - self.horizon, None)

    def bias(self):
        return float(np.mean([np.mean(r) for r in self.by_step.values()]))
