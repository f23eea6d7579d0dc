"""What the GPU test programs share, on every TensorFlow from 1.3."""

import tensorflow as tf

IS_EAGER = not tf.__version__.startswith("1.")
v1 = tf.compat.v1 if hasattr(tf.compat, "v1") else tf


def run_in_session(mib, config=None):
    with v1.Graph().as_default():
        shape = v1.placeholder(tf.int32, [3])
        corner = tf.fill(shape, 1.0)[0, 0, 0]
        v1.Session(config=config).run(corner, {shape: [mib, 1024, 256]})


def tensor(mib):
    """On the first GPU, if there is one."""
    return tf.fill([mib, 1024, 256], 1.0) if IS_EAGER else run_in_session(mib)


def list_cards():
    """Starts the CUDA driver, and makes no context."""
    if hasattr(tf, "config"):
        tf.config.experimental.list_physical_devices("GPU")
    else:
        __import__("ctypes").CDLL("libcuda.so.1").cuInit(0)
