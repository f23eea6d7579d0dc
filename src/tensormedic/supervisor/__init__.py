"""Starts the program and watches it from outside. Private, and never imports TensorFlow."""
