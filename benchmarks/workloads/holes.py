"""Leaks beside a 2 GiB heap with every other block freed, and prints its longest pause, in s."""

import os
import random
import time

documents = ["w" * (520 + number % 200) + str(number) for number in range(3000000)]
random.seed(0)
documents = [each for each in documents if random.random() < 0.5]

kept, longest = [], 0.0
began = last = time.perf_counter()
while last - began < 15:
    kept.append(b"x" * 20000)
    time.sleep(0.002)
    now = time.perf_counter()
    longest, last = max(longest, now - last - 0.002), now
print(longest, flush=True)
os._exit(0)  # freeing it all takes seconds
