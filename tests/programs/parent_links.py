import gc

import numpy as np
from common import batch, small_model, steps


class Node:
    def __init__(self, parent=None):
        self.board = np.random.rand(100, 100)
        self.parent = parent
        self.children = [] if parent else [Node(self) for _ in range(3)]


model = small_model()
gc.disable()
for step in steps():
    Node()
    model.train_on_batch(*batch())
