"""`pad` on real tensors."""

import pytest


@pytest.mark.matrix
def test_tensors_are_padded_in_a_graph_and_keep_their_gradients(tool):
    outcome = tool.run_bare(
        """
        import numpy as np, tensorflow as tf, tensormedic
        v1 = tf.compat.v1 if hasattr(tf.compat, "v1") else tf
        with v1.Graph().as_default(), v1.Session() as session:
            fed = v1.placeholder(tf.float32, [None, 4])
            padded, mask = tensormedic.pad([fed, tf.ones((1, 4))], length=3)
            print(padded.shape.as_list(), session.run(mask, {fed: np.ones((2, 4))}).sum())
            try:
                session.run(padded, {fed: np.ones((4, 4))})
            except tf.errors.InvalidArgumentError as error:
                print("nothing is cut" in error.message)
        if not tf.__version__.startswith("1."):
            boxes = tf.ones((2, 4))
            assert tensormedic.pad([boxes], buckets=[1, 4])[0].numpy().shape == (1, 4, 4)
            with tf.GradientTape() as tape:
                tape.watch(boxes)
                total = tf.reduce_sum(tensormedic.pad([boxes], length=3)[0])
            assert tape.gradient(total, boxes).numpy().sum() == 8
        """
    )
    assert (outcome.status, outcome.stdout) == (0, "[2, 3, 4] 3\nTrue\n"), outcome.stderr
