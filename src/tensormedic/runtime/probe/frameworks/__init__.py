"""The hooks that count steps, models and graphs in TensorFlow and Keras."""
