import random
from collections import deque as dq

import numpy
import tensorflow as tflow
from tensorflow import keras as K

SETTINGS = {"size": 84, "moves": 7500, "gamma": 0.9, "batch": 32, "learn_every": 8, "explore": 0.3}


class Arena:
    def __init__(self, size):
        self.size = size
        self.player = numpy.array([5, 5])
        self.coin = numpy.array([9, 2])

    def render(self):
        screen = numpy.zeros((self.size, self.size, 2), "float32") + 0.05
        for layer, (r, c) in enumerate((self.player * 7, self.coin * 7)):
            screen[r:r + 7, c:c + 7, layer] = 1.0
        return screen

    def move(self, action):
        before = abs(self.player - self.coin).sum()
        self.player = numpy.clip(self.player + [(0, 1), (1, 0), (0, -1), (-1, 0)][action], 0, 11)
        after = abs(self.player - self.coin).sum()
        if after == 0:
            self.coin = numpy.random.randint(0, 12, 2)
        return self.render(), float(before - after)


class Agent:
    def __init__(self, cfg):
        self.cfg = cfg
        self.experience = dq()
        self.q = K.Sequential([K.Input((cfg["size"], cfg["size"], 2)), K.layers.AveragePooling2D(7),
                               K.layers.Flatten(), K.layers.Dense(64, activation="relu"), K.layers.Dense(4)])
        self.opt = K.optimizers.Adam(1e-3)

    @tflow.function
    def greedy(self, screen):
        return tflow.argmax(self.q(screen[None])[0])

    @tflow.function
    def descend(self, s, a, r, s2):
        target = r + self.cfg["gamma"] * tflow.reduce_max(self.q(s2), 1)
        with tflow.GradientTape() as tape:
            loss = tflow.reduce_mean((tflow.gather(self.q(s), a, batch_dims=1) - target) ** 2)
        self.opt.apply_gradients(zip(tape.gradient(loss, self.q.trainable_weights), self.q.trainable_weights))
        return loss

    def observe(self, s, a, r, s2):
        self.experience.append((s, a, numpy.float32(r), s2))

    def learn(self):
        picks = random.sample(self.experience, self.cfg["batch"])
        return float(self.descend(*map(numpy.array, zip(*picks))))


K.utils.set_random_seed(21)
arena, agent = Arena(SETTINGS["size"]), Agent(SETTINGS)
state, score, td = arena.render(), 0.0, 0.0
for t in range(1, SETTINGS["moves"] + 1):
    action = random.randrange(4) if random.random() < SETTINGS["explore"] else int(agent.greedy(state))
    following, reward = arena.move(action)
    agent.observe(state, action, reward, following)
    state, score = following, score + reward
    if t > 64 and t % SETTINGS["learn_every"] == 0:
        td = agent.learn()
    if t % 1000 == 0:
        print(f"move {t} score {score:.0f} td {td:.4f}")
print(f"final score {score:.0f} td {td:.4f}")
