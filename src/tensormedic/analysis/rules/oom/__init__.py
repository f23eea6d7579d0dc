"""Findings about an allocation that failed in one of TensorFlow's pools."""
