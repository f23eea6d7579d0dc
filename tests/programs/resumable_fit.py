"""A fit that leaks 40 MiB an epoch, and resumes from what the callback saved."""

import glob
import sys
import time

import numpy as np
from common import load_keras, small_model

import tensormedic

keras = load_keras()
EPOCHS = 12
saved = sorted(glob.glob("checkpoints/*.weights.h5"))
model = small_model()
model.set_weights([np.zeros((16, 1)), np.zeros(1)])
if saved:
    model.load_weights(saved[-1])
x = np.random.RandomState(0).rand(32, 16).astype("float32")
model.test_on_batch(x, x[:, :1])

logs = {}
tensormedic.should_stop(logs=logs)
kept = []
leak = keras.callbacks.LambdaCallback(
    on_epoch_begin=lambda *_: kept.append(b"x" * 40 * 2**20) or time.sleep(0.2)
)
limit = "%dMiB" % (logs["ram_mib"] + 300) if sys.argv[1] == "own-limit" else None
guard = tensormedic.keras_callback("checkpoints/{epoch:02d}.weights.h5", limit)
history = model.fit(
    x,
    x[:, :1],
    batch_size=8,
    epochs=EPOCHS,
    initial_epoch=int(saved[-1][-13:-11]) if saved else 0,
    shuffle=False,
    verbose=0,
    callbacks=[guard, leak, keras.callbacks.CSVLogger("log.csv", append=True)],
)
assert history.history["ram_mib"][-1] > logs["ram_mib"] + 20
print("stopped" if guard.stopped else "%.6f" % model.get_weights()[0].sum())
