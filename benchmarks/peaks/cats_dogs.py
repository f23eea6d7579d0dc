import numpy as np
from tensorflow.keras.models import Sequential
from tensorflow.keras.layers import Conv2D, MaxPooling2D, Flatten, Dense, Dropout

X = np.random.rand(64, 150, 150, 3).astype('float32')
Y = np.random.randint(0, 2, 64)

classifier = Sequential()
classifier.add(Conv2D(32, (3, 3), activation='relu', input_shape=(150, 150, 3)))
classifier.add(MaxPooling2D((2, 2)))
classifier.add(Flatten())
classifier.add(Dense(512, activation='relu'))
classifier.add(Dropout(0.5))
classifier.add(Dense(1, activation='sigmoid'))

classifier.compile(optimizer='adam', loss='binary_crossentropy', metrics=['accuracy'])
classifier.fit(X, Y, batch_size=8, epochs=1, verbose=2)
