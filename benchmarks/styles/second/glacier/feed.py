import numpy as np
from tensorflow import data as tfd, image as tfi


class SceneFeed:
    def __init__(self, cfg):
        self.cfg = cfg
        rng = np.random.default_rng(cfg["seed"])
        self.ice = rng.random(cfg["scenes"], dtype="float32")
        grain = rng.random((cfg["scenes"], cfg["side"], cfg["side"], 3), dtype="float32")
        self.scenes = (grain < self.ice[:, None, None, None]).astype("float32")

    def augment(self, scene, ice):
        patch = tfi.random_crop(scene, (self.cfg["crop"], self.cfg["crop"], 3))
        return tfi.random_flip_left_right(patch), ice

    def training(self):
        return (tfd.Dataset.from_tensor_slices((self.scenes, self.ice))
                .shuffle(self.cfg["scenes"])
                .repeat()
                .map(self.augment)
                .cache()
                .batch(self.cfg["batch"])
                .prefetch(2))
