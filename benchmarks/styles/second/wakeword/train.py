import argparse

import tensorflow as tf

from audio import ClipSource
from engine import Trainer


def parse_args():
	p = argparse.ArgumentParser(description="Frame-level phone classifier for a wake word")
	p.add_argument("--steps", type=int, default=900)
	p.add_argument("--batch", type=int, default=16)
	p.add_argument("--phones", type=int, default=96)
	p.add_argument("--seed", type=int, default=4)
	return p.parse_args()


def main():
	args = parse_args()
	tf.keras.utils.set_random_seed(args.seed)
	source = ClipSource(args.phones, args.seed)
	trainer = Trainer(args.phones)
	for step in range(1, args.steps + 1):
		loss = trainer.update(*source.draw(args.batch))
		if step % 100 == 0:
			print("step %d loss %.4f" % (step, loss))
	prior = trainer.phone_prior()
	print("prior entropy %.5f" % float(-tf.reduce_sum(prior * tf.math.log(prior))))


if __name__ == "__main__":
	main()
