"""What only TensorFlow has: traced functions, tf.data and GPU pools."""
