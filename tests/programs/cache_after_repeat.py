import tensorflow as tf
from common import steps

data = tf.data if hasattr(tf, "data") else tf.contrib.data
dataset = data.Dataset.range(20).map(lambda i: tf.fill([10000], tf.cast(i, tf.float32)))
dataset = dataset.repeat().cache()
dataset = dataset.batch(4)
if tf.__version__.startswith("1."):
    next_batch = dataset.make_one_shot_iterator().get_next()
    with tf.Session() as sess:
        for step in steps():
            sess.run(next_batch)
else:
    for step, images in zip(steps(), dataset):
        tf.reduce_mean(images)
