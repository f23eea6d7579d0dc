import numpy as np
import tensorflow as tf
from tensorflow.keras.callbacks import Callback
from tensorflow.keras.layers import Dense, Dropout
from tensorflow.keras.models import Sequential

np.random.seed(9)
tf.random.set_seed(9)

EPOCHS = 165


class KeepBest(Callback):
  def __init__(self, x, y):
    super().__init__()
    self.x, self.y = x, y
    self.scores = []
    self.states = []

  def on_epoch_end(self, epoch, logs=None):
    out = self.model(self.x, training=False).numpy()
    mae = float(np.abs(out - self.y).mean())
    self.scores.append(mae)
    self.states.append(self.model.get_weights())
    if epoch % 10 == 0:
      print('epoch', epoch, 'val mae', round(mae, 4))

  def on_train_end(self, logs=None):
    best = int(np.argmin(self.scores))
    self.model.set_weights(self.states[best])
    print('restored epoch', best)


features = np.random.randn(2000, 200).astype('float32')
coef = np.random.randn(200, 1).astype('float32') / 14
target = np.tanh(features @ coef) + 0.1 * np.random.randn(2000, 1).astype('float32')

model = Sequential([
  Dense(700, activation='relu', input_shape=(200,)),
  Dropout(0.2),
  Dense(700, activation='relu'),
  Dense(1),
])
model.compile('adam', 'mse')
model.fit(features[:1600], target[:1600], batch_size=100, epochs=EPOCHS, verbose=0,
          callbacks=[KeepBest(features[1600:], target[1600:])])
print('final val mse', round(model.evaluate(features[1600:], target[1600:], verbose=0), 5))
