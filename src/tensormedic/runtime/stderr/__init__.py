"""Passes a program's stderr on, with or without TensorFlow's start-up messages."""
