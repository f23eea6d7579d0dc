"""Trains a listwise ranker on search results, one query to a batch."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
WIDTH, LIST_SIZE = 256, 8
weights = tf.Variable(tf.zeros([WIDTH, 1]))
options = tf.data.Options()
options.autotune.enabled = False


def results_of(query):
    shown = tf.random.uniform([], 5, 14, tf.int64)
    features = tf.random.normal([shown, WIDTH])
    return tf.data.Dataset.from_tensor_slices((tf.fill([shown], query), features))


rows = tf.data.Dataset.counter().flat_map(results_of)
lists = rows.group_by_window(
    key_func=lambda query, features: query,
    reduce_func=lambda query, group: group.batch(LIST_SIZE),
    window_size=LIST_SIZE)


@tf.function(input_signature=[tf.TensorSpec([None, WIDTH])])
def train(features):
    clicks = tf.nn.softmax(features[:, 0])
    with tf.GradientTape() as tape:
        loss = -tf.reduce_sum(clicks * tf.nn.log_softmax((features @ weights)[:, 0]))
    weights.assign_sub(0.01 * tape.gradient(loss, weights))
    return loss


print("training")
steps, deadline = 0, time.time() + SECONDS
for _, features in lists.prefetch(2).with_options(options):
    loss = train(features)
    steps += 1
    if time.time() > deadline:
        break
print("%d lists, loss %.3f" % (steps, loss))
