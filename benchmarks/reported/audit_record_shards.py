"""Checks the class balance and brightness of TFRecord shards."""
import os
import tempfile
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(6)
options = tf.data.Options()
options.autotune.enabled = False


def write_shard(path):
    with tf.io.TFRecordWriter(path) as writer:
        for _ in range(200):
            record = tf.train.Example()
            record.features.feature["pixels"].bytes_list.value.append(rng.bytes(784))
            record.features.feature["label"].int64_list.value.append(int(rng.integers(10)))
            writer.write(record.SerializeToString())


class Auditor:
    def __init__(self):
        self.example = tf.train.Example()
        self.labels = np.zeros(10, "int64")
        self.brightness = 0.0

    def inspect(self, raw):
        self.example.ParseFromString(raw)
        fields = self.example.features.feature
        self.labels[fields["label"].int64_list.value[0]] += 1
        self.brightness += np.frombuffer(fields["pixels"].bytes_list.value[0], "uint8").mean()


with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "shard.tfrecord")
    write_shard(path)
    auditor = Auditor()
    print("auditing")
    deadline = time.time() + SECONDS
    for raw in tf.data.TFRecordDataset(path).repeat().with_options(options).as_numpy_iterator():
        auditor.inspect(raw)
        if time.time() > deadline:
            break
    print("%d records, brightness %.1f" % (auditor.labels.sum(), auditor.brightness / auditor.labels.sum()))
