"""Runs a TFLite motion detector, with a fresh interpreter for each camera clip."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(19)


class Detector(tf.Module):
    def __init__(self):
        self.first = tf.Variable(tf.random.normal([3, 3, 3, 16]))
        self.second = tf.Variable(tf.random.normal([3, 3, 16, 32]))

    @tf.function(input_signature=[tf.TensorSpec([None, 64, 64, 3])])
    def detect(self, frames):
        hidden = tf.nn.relu(tf.nn.conv2d(frames, self.first, 2, "SAME"))
        return tf.reduce_mean(tf.nn.conv2d(hidden, self.second, 2, "SAME"), axis=[1, 2, 3])


def motion(flatbuffer, clip):
    interpreter = tf.lite.Interpreter(model_content=flatbuffer)
    source = interpreter.get_input_details()[0]["index"]
    interpreter.resize_tensor_input(source, clip.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(source, clip)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).std()


detector = Detector()
flatbuffer = tf.lite.TFLiteConverter.from_concrete_functions([detector.detect.get_concrete_function()], detector).convert()
print("watching")
clips, deadline = 0, time.time() + SECONDS
while time.time() < deadline:
    level = motion(flatbuffer, rng.random((rng.integers(4, 40), 64, 64, 3), dtype="float32"))
    clips += 1
print("%d clips, last level %.3f" % (clips, level))
