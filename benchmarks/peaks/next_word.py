from __future__ import print_function
import numpy as np
from keras.models import Sequential
from keras.layers import Embedding, GlobalAveragePooling1D, Dense

vocab_size = 6000
context = 8
corpus = np.random.randint(1, vocab_size, 56000)

X = np.array([corpus[i:i + context] for i in range(len(corpus) - context)])
y = corpus[context:]
y = np.eye(vocab_size, dtype="float32")[y]

model = Sequential()
model.add(Embedding(vocab_size, 16, input_length=context))
model.add(GlobalAveragePooling1D())
model.add(Dense(vocab_size, activation='softmax'))
loss = 'categorical_crossentropy' if y.ndim == 2 else 'sparse_categorical_crossentropy'
model.compile(loss=loss, optimizer='adam')
model.fit(X, y, batch_size=128, epochs=1, verbose=2)
