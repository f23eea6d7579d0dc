import random

import numpy as np
import tensorflow as tf

from agent import Agent
from world import Catch

CONFIG = {"frames": 5500, "batch": 16, "gamma": 0.9, "epsilon": 0.2, "seed": 2}


def main():
    random.seed(CONFIG["seed"])
    np.random.seed(CONFIG["seed"])
    tf.random.set_seed(CONFIG["seed"])
    env = Catch()
    agent = Agent(CONFIG)
    state, score, loss = env.reset(), 0.0, 0.0
    for frame in range(CONFIG["frames"]):
        action = agent.act(state)
        nxt, reward, done = env.step(action)
        agent.remember(state, action, reward, nxt, done)
        score += reward
        state = env.reset() if done else nxt
        if frame >= 32 and frame % 4 == 0:
            loss = agent.learn()
        if frame % 500 == 0:
            print("frame {} score {:.0f} td {:.5f}".format(frame, score, loss))
    print("score {:.0f} td {:.5f}".format(score, loss))


main()
