"""The public functions that run in the user's process, behind `tensormedic/__init__.py`. Private.

They keep the probe's rules on syntax. NumPy and TensorFlow are the user's own.
"""
