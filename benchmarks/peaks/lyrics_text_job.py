# Next-word model for song lyrics
import numpy as np
import tensorflow as tf
from tensorflow.keras.layers import Dense, Embedding, GlobalAveragePooling1D
from tensorflow.keras.utils import to_categorical

vocab_size = 8000
context = 10

corpus = np.random.randint(1, vocab_size, 36000)
X = np.array([corpus[i:i + context] for i in range(len(corpus) - context)])
next_word = corpus[context:]
y = to_categorical(next_word, num_classes=vocab_size)

model = tf.keras.Sequential()
model.add(Embedding(vocab_size, 32, input_length=context))
model.add(GlobalAveragePooling1D())
model.add(Dense(vocab_size, activation='softmax'))
loss = 'categorical_crossentropy' if y.ndim == 2 else 'sparse_categorical_crossentropy'
model.compile(loss=loss, optimizer='adam')
model.fit(X, y, batch_size=128, epochs=2, verbose=2)

print(model.predict(X[:1]).argmax())
