"""A memory doctor for TensorFlow and Keras. The `tensormedic` command is the way in."""

__version__ = "0.1.0"
