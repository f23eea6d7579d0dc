import argparse

import numpy
import tensorflow as tf
from tensorflow.keras.layers import Dense, Embedding, GlobalAveragePooling1D


def sessions(count, items):
    start = numpy.random.randint(0, items, (count, 1))
    hops = numpy.random.randint(1, 3, (count, 5)).cumsum(axis=1)
    seq = (start + hops) % items
    return seq[:, :-1], seq[:, -1]


def main():
    ap = argparse.ArgumentParser()
    ap.add_argument('--items', type=int, default=3000)
    ap.add_argument('--sessions', type=int, default=120000)
    ap.add_argument('--batch', type=int, default=250)
    args = ap.parse_args()
    numpy.random.seed(0)
    tf.set_random_seed(0)

    x, y = sessions(args.sessions, args.items)
    targets = numpy.eye(args.items, dtype='float32')[y]

    model = tf.keras.Sequential([
        Embedding(args.items, 24, input_length=4),
        GlobalAveragePooling1D(),
        Dense(args.items, activation='softmax'),
    ])
    model.compile(tf.keras.optimizers.Adam(0.01), 'categorical_crossentropy')
    for n, lo in enumerate(range(0, len(x), args.batch)):
        loss = model.train_on_batch(x[lo:lo + args.batch], targets[lo:lo + args.batch])
        if n % 60 == 0:
            print('batch %d loss %.4f' % (n, loss))
    print('final loss %.4f' % loss)


if __name__ == '__main__':
    main()
