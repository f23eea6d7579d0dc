"""Two leaks on Keras's loader thread: a list, and a C allocation."""

import ctypes
import time

import numpy as np
from common import SECONDS, batch, load_keras, small_model

keras = load_keras()
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p


class Loader(keras.utils.Sequence):
    def __init__(self):
        super().__init__()
        self.workers = 2
        self.served = []

    def __len__(self):
        return 30

    def on_epoch_end(self):
        """Keras 2.0.8 requires it."""

    def __getitem__(self, index):
        time.sleep(0.04)
        address = libc.malloc(150000)
        ctypes.memset(address, 1, 150000)
        self.served.append(np.ones(30000))
        return batch()


model = small_model()
deadline = time.time() + SECONDS + 3
stop = keras.callbacks.LambdaCallback(
    on_epoch_end=lambda *_: setattr(model, "stop_training", time.time() > deadline)
)
if hasattr(keras.utils, "PyDataset"):
    model.fit(Loader(), epochs=1000, callbacks=[stop], verbose=0)
else:
    # With two workers 2.15 pauses for seconds after each epoch; with one, 2.3 can hang at exit.
    workers = 1 if keras.__version__.startswith("2.1") else 2
    model.fit_generator(Loader(), 30, epochs=1000, callbacks=[stop], verbose=0, workers=workers)
