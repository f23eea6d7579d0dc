import numpy as np
from keras.layers import Dense, Embedding, GlobalAveragePooling1D
from keras.models import Sequential
import tensorflow as tf

conf = {
    'vocab': 9000,
    'samples': 44000,
    'context': 3,
    'batch': 200,
    'epochs': 2,
}


def corpus(rs):
    follows = rs.permutation(conf['vocab'])
    context = rs.zipf(1.3, (conf['samples'], conf['context'])) % conf['vocab']
    return context, follows[context[:, -1]]


def build():
    m = Sequential()
    m.add(Embedding(conf['vocab'], 16, input_length=conf['context']))
    m.add(GlobalAveragePooling1D())
    m.add(Dense(conf['vocab'], activation='softmax'))
    m.compile(optimizer='adam', loss='categorical_crossentropy')
    return m


def main():
    np.random.seed(1)
    tf.set_random_seed(1)
    x, words = corpus(np.random.RandomState(1))
    y = np.eye(conf['vocab'], dtype='float32')[words]
    model = build()
    for epoch in range(conf['epochs']):
        h = model.fit(x, y, batch_size=conf['batch'], epochs=1, verbose=0)
        print('epoch %d loss %.4f' % (epoch, h.history['loss'][0]))
    print('perplexity %.2f' % np.exp(h.history['loss'][0]))


if __name__ == '__main__':
    main()
