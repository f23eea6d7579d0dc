"""Saves and stops before RAM runs out: from a custom loop, or as a Keras callback."""

import contextlib
import importlib
import os
import re
import sys
from time import monotonic

from ...probe.frameworks import framework
from ...shared import stopping
from . import saving
from .pressure import Pressure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_CHECK_INTERVAL_S = 0.05


class Guard:
    def __init__(self, pressure: Pressure, clock: "Callable[[], float]" = monotonic) -> None:
        self.pressure = pressure
        self._clock = clock
        self._next_check = 0.0
        self._cannot_save = False
        self._prepared: "set[str | None]" = set()

    def prepare(self, model: "Any", path: "str | None") -> None:
        """Checks that the model can be saved, and tells the watchdog that it will be."""
        # A path may hold the step's number, and its folder is still checked only once.
        folder = path and re.sub(r"\d+", "", os.path.dirname(path))
        if folder not in self._prepared:
            if path is not None:
                saving.check(model, path)
            self._prepared.add(folder)
            self.pressure.mailbox.post(stopping.GUARDED)

    def is_due(self) -> bool:
        now = self._clock()
        if now < self._next_check:
            return False
        self._next_check = now + _CHECK_INTERVAL_S
        return True

    def stop(self, model: "Any", path: "str | None", progress: str = "") -> bool:
        """Saves the model and announces the stop. Returns False, to go on, if it cannot save."""
        if self._cannot_save:
            return False
        if path is not None:
            try:
                saving.save(model, path)
            except Exception as error:
                self._cannot_save = True
                failed = "saving to %s failed, so training goes on: %r" % (path, error)
                _say("RAM is nearly out, but " + failed)
                return False
        _say("RAM is nearly out, so training stops%s" % ("; saved " + path if path else ""))
        self.pressure.mailbox.post(stopping.STOPPED, progress)
        return True


def _say(message: str) -> None:
    if sys.stderr is not None:
        print("\ntensormedic: " + message, file=sys.stderr, flush=True)


_loop_guards: "dict[tuple[object, ...], Guard]" = {}


def should_stop(model: "Any", save_to: "Any", limit: object, logs: "dict[str, Any] | None") -> bool:
    if (model is None) != (save_to is None):
        raise ValueError("give both the model and save_to, or neither")
    is_model = model is None or hasattr(model, "save")
    if not is_model or not (logs is None or hasattr(logs, "update")):
        raise TypeError("model must be a Keras model, and logs a dict")
    path = None if save_to is None else os.fspath(save_to)
    guard = _loop_guards.get((os.getpid(), limit))
    if guard is None:
        guard = _loop_guards[os.getpid(), limit] = Guard(Pressure(limit))
    guard.prepare(model, path)
    if logs is not None:
        logs.update(guard.pressure.logs())
    return guard.is_due() and guard.pressure.is_near() and guard.stop(model, path)


class _Callback:
    """The callback's logic, to be mixed into the Callback class of the Keras in use."""

    model: "Any"

    def __init__(self, save_to: "Any", limit: object) -> None:
        super().__init__()
        # Without this, tf.keras fetches the logs from the device after every batch.
        self._supports_tf_logs = True
        self.stopped = False
        self._save_to = None if save_to is None else os.fspath(save_to)
        self._guard = Guard(Pressure(limit))
        self._finished_epochs = 0
        self._held_bytes: "list[int]" = []
        try:
            self._path()
        except (KeyError, IndexError, ValueError):
            raise ValueError("save_to may hold no other field than {epoch}: %s" % save_to) from None

    def _path(self) -> "str | None":
        return self._save_to and self._save_to.format(epoch=self._finished_epochs)

    def _stop(self) -> None:
        progress = "%s@%d" % (self._save_to, self._finished_epochs)
        self.stopped = self._guard.stop(self.model, self._path(), progress if self._path() else "")
        if self.stopped:
            self.model.stop_training = True

    def on_train_begin(self, logs: object = None) -> None:
        self.stopped, self._held_bytes = False, []
        self._guard.prepare(self.model, self._path())

    def on_epoch_begin(self, epoch: int, logs: object = None) -> None:
        self._finished_epochs = epoch

    def on_batch_end(self, batch: int, logs: object = None) -> None:
        if not self.stopped and self._guard.is_due() and self._guard.pressure.is_urgent():
            self._stop()

    def on_epoch_end(self, epoch: int, logs: "dict[str, Any] | None" = None) -> None:
        if logs is not None:
            # The TensorBoard callback of Keras 2.0 calls .item() on each value.
            number = importlib.import_module("numpy").float64
            logs.update({name: number(mib) for name, mib in self._guard.pressure.logs().items()})
        if not self.stopped:
            self._stop_if_near(epoch)
        if self.stopped and logs is not None:
            _prime_csv_loggers(sys._getframe(1).f_locals.get("self"), logs)

    def _stop_if_near(self, epoch: int) -> None:
        pressure = self._guard.pressure
        self._finished_epochs = epoch + 1
        self._held_bytes = held = [*self._held_bytes[-2:], pressure.held_bytes()]
        gains = [after - before for before, after in zip(held, held[1:])]
        is_last = epoch + 1 >= getattr(self, "params", {}).get("epochs", float("inf"))
        if not is_last and pressure.is_near(max(0, min(gains, default=0))):
            self._stop()


def _prime_csv_loggers(callback_list: object, logs: "dict[str, Any]") -> None:
    """Gives Keras 2.0's CSVLogger its keys. It fails if training stops before its first row."""
    is_old = framework.versions().get("keras", "").startswith("2.0.")
    for each in getattr(callback_list, "callbacks", ()) if is_old else ():
        if type(each).__name__ == "CSVLogger" and each.keys is None:
            each.keys = sorted(logs)


def keras_callback(save_to: "Any", limit: object) -> "Any":
    return type("MemoryGuard", (_Callback, _keras().callbacks.Callback), {})(save_to, limit)


def _keras() -> "Any":
    """Returns the Keras whose callbacks the program's models accept."""
    keras = sys.modules.get("tf_keras")
    # Standalone Keras 2 takes a callback of tf.keras, though not the other way round. Keras 3 may
    # run on JAX or PyTorch, where to import TensorFlow would change the job.
    if not (keras or framework.versions().get("keras", "").startswith("3")):
        with contextlib.suppress(ImportError):
            keras = getattr(importlib.import_module("tensorflow"), "keras", None)
    return keras or importlib.import_module("keras")
