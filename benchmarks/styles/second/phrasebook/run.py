import numpy as np
import tensorflow as tf

import settings
from translator import Translator


def sentence_pairs(rng, lexicon):
    source = rng.integers(1, settings.VOCAB, (settings.BATCH, settings.WORDS))
    return tf.constant(source), tf.constant(lexicon[source])


def main():
    tf.keras.utils.set_random_seed(settings.SEED)
    rng = np.random.default_rng(settings.SEED)
    lexicon = rng.permutation(settings.VOCAB)
    translator = Translator(settings.VOCAB)
    for number in range(1, settings.ROUNDS + 1):
        loss = translator.teach(*sentence_pairs(rng, lexicon))
        source, reference = sentence_pairs(rng, lexicon)
        accuracy = np.mean(translator.translate(source) == reference.numpy())
        if number % 10 == 0:
            print("round %d loss %.4f word accuracy %.4f" % (number, loss, accuracy))
    print("word accuracy %.4f" % accuracy)


if __name__ == "__main__":
    main()
