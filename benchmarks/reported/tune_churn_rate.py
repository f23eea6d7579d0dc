"""Search learning rate and batch size for a churn model."""
import os
import time

import keras
import numpy as np
import optuna

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
optuna.logging.set_verbosity(optuna.logging.WARNING)
rng = np.random.default_rng(0)
x = rng.normal(size=(4096, 200)).astype("float32")
y = (x[:, :9].sum(axis=1, keepdims=True) > 0).astype("float32")

model = keras.Sequential([
    keras.Input((200,)),
    keras.layers.Dense(512, activation="relu"),
    keras.layers.Dense(256, activation="relu"),
    keras.layers.Dense(1, activation="sigmoid"),
])
model.compile(keras.optimizers.SGD(), "binary_crossentropy")
initial = model.get_weights()


def objective(trial):
    model.set_weights(initial)
    model.optimizer.learning_rate = trial.suggest_float("rate", 1e-3, 0.5, log=True)
    size = trial.suggest_categorical("batch", [32, 64, 128])
    for _ in range(25):
        rows = rng.integers(0, 3584, size)
        model.train_on_batch(x[rows], y[rows])
    error = float(np.abs(model.predict_on_batch(x[3584:]) - y[3584:]).mean())
    trial.set_user_attr("weights", model.get_weights())
    return error


print("searching")
study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
study.optimize(objective, timeout=SECONDS)
model.set_weights(study.best_trial.user_attrs["weights"])
print("best error %.4f with %s" % (study.best_value, study.best_params))
