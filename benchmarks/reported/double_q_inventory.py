"""Double Q-learning for restocking a warehouse."""
import collections
import os
import random
import time

import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
ITEMS, ORDERS = 32, 5
rng = np.random.default_rng(0)

online = keras.Sequential([
    keras.Input((ITEMS,)),
    keras.layers.Dense(256, activation="relu"),
    keras.layers.Dense(256, activation="relu"),
    keras.layers.Dense(ORDERS),
])
online.compile("adam", "huber")
target = keras.models.clone_model(online)
memory = collections.deque(maxlen=500)


def learn():
    states, actions, rewards, following = map(np.array, zip(*random.choices(memory, k=32)))
    rows = np.arange(32)
    chosen = online.predict_on_batch(following).argmax(axis=1)
    values = np.array(online.predict_on_batch(states))
    values[rows, actions] = rewards + 0.9 * target.predict_on_batch(following)[rows, chosen]
    online.train_on_batch(states, values)
    target.set_weights([0.99 * t + 0.01 * o for t, o in zip(target.get_weights(), online.get_weights())])


print("learning")
stock, days, deadline = rng.random(ITEMS), 0, time.time() + SECONDS
while time.time() < deadline:
    order = int(rng.integers(ORDERS))
    after = np.clip(stock + 0.05 * order - 0.2 * rng.random(ITEMS), 0, 1)
    memory.append((stock, order, -np.abs(after - 0.5).mean(), after))
    stock = after
    learn()
    days += 1
print("%d days" % days)
