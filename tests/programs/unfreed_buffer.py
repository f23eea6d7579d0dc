import ctypes

import numpy as np
from common import batch, small_model, steps

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p


def frames():
    for step in steps():
        address = libc.malloc(200000)
        ctypes.memset(address, 1, 200000)
        pixels = np.random.rand(40000)
        yield pixels


model = small_model()
for frame in frames():
    model.train_on_batch(*batch())
