"""Runs a script with every generator seeded, and with a clock that ticks at each of its readings."""

import itertools
import os
import random
import runpy
import sys
import time

import numpy as np
import tensorflow as tf

script = sys.argv.pop(1)
sys.path[0] = folder = os.path.dirname(script)
ticks, real_time = itertools.count(), time.time
time.time = lambda: (
    next(ticks) / 4 if sys._getframe(1).f_code.co_filename.startswith(folder) else real_time()
)
time.sleep = lambda seconds: None
random.seed(0)
np.random.seed(0)
if hasattr(np.random, "default_rng"):
    default_rng = np.random.default_rng
    np.random.default_rng = lambda seed=0: default_rng(seed)
if hasattr(tf, "set_random_seed"):
    tf.set_random_seed(0)
else:
    getattr(tf.keras.utils, "set_random_seed", tf.random.set_seed)(0)
runpy.run_path(script, run_name="__main__")
