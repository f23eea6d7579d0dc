"""A detector that retraces on its varying number of boxes, and three ways to stop that.

    python examples/detector.py original|signature|padding|dataset [SECONDS]

All four train alike: with no SECONDS, each prints the same ten losses.
"""

import itertools
import sys
import time

import numpy as np
import tensorflow as tf

import tensormedic

BATCH, SIDE, PROPOSALS, MOST_BOXES = 4, 16, 8, 20

tf.random.set_seed(0)
weights = tf.Variable(tf.random.normal((SIDE * SIDE * 3, PROPOSALS * 4), stddev=0.01))
traces = []


def examples():
    """An image and its boxes, of shape [N, 4]."""
    chance = np.random.RandomState(0)
    while True:
        boxes = chance.rand(chance.randint(1, MOST_BOXES), 4)
        yield chance.rand(SIDE, SIDE, 3).astype("float32"), boxes.astype("float32")


def batches():
    source = examples()
    while True:
        images, boxes_list = zip(*itertools.islice(source, BATCH))
        yield np.stack(images), list(boxes_list)


def propose(images):
    flat = tf.reshape(images, (BATCH, -1))
    return tf.reshape(tf.sigmoid(flat @ weights), (BATCH, PROPOSALS, 4))


def box_errors(boxes, proposals):
    """Each box's distance to the proposal that is nearest to it."""
    distances = tf.abs(boxes[..., :, None, :] - proposals[..., None, :, :])
    return tf.reduce_min(tf.reduce_sum(distances, axis=-1), axis=-1)


def listed_loss(images, boxes_list):
    pairs = zip(boxes_list, tf.unstack(propose(images)))
    return tf.reduce_mean([tf.reduce_mean(box_errors(*pair)) for pair in pairs])


def masked_loss(images, boxes, mask):
    is_real = tf.cast(mask, tf.float32)
    errors = box_errors(boxes, propose(images)) * is_real
    counts = tf.maximum(tf.reduce_sum(is_real, axis=1), 1)
    return tf.reduce_mean(tf.reduce_sum(errors, axis=1) / counts)


def step_of(loss_function):
    def train_step(*batch):
        traces.append(1)  # Python runs only while it is traced
        with tf.GradientTape() as tape:
            loss = loss_function(*batch)
        weights.assign_sub(0.1 * tape.gradient(loss, weights))
        return loss

    return train_step


def original():
    train_step = tf.function(step_of(listed_loss))
    for images, boxes_list in batches():
        yield train_step(images, boxes_list)


def signature():
    specs = [tf.TensorSpec([BATCH, SIDE, SIDE, 3]), [tf.TensorSpec([None, 4])] * BATCH]
    train_step = tf.function(step_of(listed_loss), input_signature=specs)
    for images, boxes_list in batches():
        yield train_step(images, boxes_list)


def padding():
    train_step = tf.function(step_of(masked_loss))
    for images, boxes_list in batches():
        boxes, mask = tensormedic.pad(boxes_list, length=MOST_BOXES)
        yield train_step(images, boxes, mask)


def dataset():
    train_step = tf.function(step_of(masked_loss))
    data = (
        tf.data.Dataset.from_generator(examples, (tf.float32,) * 2, ([SIDE, SIDE, 3], [None, 4]))
        .map(lambda image, boxes: (image, boxes, tf.ones(tf.shape(boxes)[:1], tf.bool)))
        .padded_batch(BATCH, ([SIDE, SIDE, 3], [MOST_BOXES, 4], [MOST_BOXES]), drop_remainder=True)
    )
    for images, boxes, mask in data:
        yield train_step(images, boxes, mask)


if __name__ == "__main__":
    way = {each.__name__: each for each in (original, signature, padding, dataset)}[sys.argv[1]]
    deadline = time.time() + float(sys.argv[2] if sys.argv[2:] else 0)
    for step, loss in enumerate(way()):
        if step < 10:
            print(float(loss))
        elif time.time() > deadline:
            break
    print("traces:", len(traces))
