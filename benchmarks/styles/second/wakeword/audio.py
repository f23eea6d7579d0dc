import numpy as np

FRAMES = 100
MELS = 40


class ClipSource:
	def __init__(self, phones, seed):
		self.rng = np.random.default_rng(seed)
		self.templates = self.rng.normal(size=(phones, MELS)).astype("float32")

	def draw(self, n):
		ids = self.rng.integers(len(self.templates), size=(n, FRAMES // 5)).repeat(5, axis=1)
		noise = self.rng.standard_normal((n, FRAMES, MELS), dtype="float32")
		return self.templates[ids] + 3.0 * noise, ids
