import tensorflow as tf


def surface_error(cloud, reference):
    """Mean distance from each point to the closest reference point."""
    cloud, reference = tf.constant(cloud), tf.constant(reference)
    nearest = tf.reduce_min(tf.reduce_sum(tf.square(cloud[:, None, :] - reference[None, :, :]), axis=-1), axis=1)
    return float(tf.reduce_mean(tf.sqrt(nearest)))
