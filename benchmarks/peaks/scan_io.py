import time
import numpy as np


def list_scans():
    return ["scan_%04d" % i for i in range(520)]


def read_scan(name):
    seed = int(name[-4:])
    time.sleep(0.008)
    pixels = np.random.default_rng(seed).random((512, 512, 3), dtype=np.float32)
    return pixels, seed % 2
