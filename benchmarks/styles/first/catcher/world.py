import numpy as np


class Catch:
    def reset(self):
        self.row, self.col, self.paddle = 0, np.random.randint(12), 6
        return self.render()

    def render(self):
        grid = np.zeros((12, 12, 1), np.float32)
        grid[self.row, self.col] = grid[11, self.paddle] = 1.0
        return grid.repeat(7, 0).repeat(7, 1)

    def step(self, action):
        self.paddle = min(11, max(0, self.paddle + action - 1))
        self.row += 1
        done = self.row == 11
        reward = (1.0 if abs(self.col - self.paddle) < 2 else -1.0) if done else 0.0
        return self.render(), reward, done
