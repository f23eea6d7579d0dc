from __future__ import print_function
import numpy as np
import tensorflow as tf

VOCAB = 5000
CONTEXT = 6

np.random.seed(0)
corpus = np.random.zipf(1.3, 60000 + CONTEXT) % VOCAB
contexts = np.array([corpus[i:i + CONTEXT] for i in range(60000)])
next_word = corpus[CONTEXT:]
targets = np.eye(VOCAB, dtype='float32')[next_word]

model = tf.keras.Sequential()
model.add(tf.keras.layers.Embedding(VOCAB, 16, input_length=CONTEXT))
model.add(tf.keras.layers.GlobalAveragePooling1D())
model.add(tf.keras.layers.Dense(VOCAB, activation='softmax'))
model.compile(optimizer='adam', loss='categorical_crossentropy')
history = model.fit(contexts, targets, batch_size=128, epochs=1, verbose=2)
print('loss', history.history['loss'][-1])
