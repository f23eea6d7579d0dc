"""Lets the workers of a MultiWorkerMirroredStrategy job save and stop at the same step.

A save can be an all-reduce that all must join, and a worker that leaves alone crashes the rest.
A vote by all-reduce would hang a job in which only some workers have a guard. So they talk through
TensorFlow's coordination service, whose keys can be set only once: the first to write decides.
"""

import contextlib
from time import monotonic

from ...probe.frameworks import framework

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A round is two small calls to the chief. Rounds come about this often, or at every slow step.
_ROUND_S, _MOST_STEPS = 0.25, 32
_KEPT_ROUNDS = 64
_STOP = "stop"
# How long to wait for the others to reach the step, and to finish saving.
_ARRIVAL_S, _SAVING_S = 30, 600


def has_peers(model: "Any") -> bool:
    """Returns whether this process trains in lockstep with others."""
    extended = getattr(getattr(model, "_distribution_strategy", None), "extended", None)
    if type(extended).__name__ == "CollectiveAllReduceExtended":  # also without eager execution
        return bool(getattr(extended, "_num_workers", 1) > 1)
    server = getattr(framework.eager_context(), "_collective_ops_server_def", None)
    jobs = () if server is None or server.job_name == "evaluator" else server.cluster.job
    return sum(len(job.tasks) for job in jobs if job.name in ("chief", "worker")) > 1


class Agreement:
    """One worker's side. Only guards with the same `topic` hear each other."""

    def __init__(self, service: "Any", topic: str) -> None:
        self._service, self._topic = service, topic
        self._round = 0
        self._steps = self._steps_left = 1
        self._began = monotonic()
        self._has_failed = self._wants_to_stop = False

    def is_time_to_stop(self, wants_to_stop: bool) -> bool:
        """Counts a step. Returns True on every worker at one step, soon after any wants to stop."""
        self._wants_to_stop |= wants_to_stop
        self._steps_left -= 1
        if self._steps_left > 0 or self._has_failed:
            return False
        wants_to_stop, self._wants_to_stop = self._wants_to_stop, False
        try:
            return self._hold_round(wants_to_stop)
        except Exception:  # the chief has finished, or the job is failing for a reason of its own
            self._has_failed = True
            return False

    def _hold_round(self, wants_to_stop: bool) -> bool:
        """Settles this round as a stop, or as the number of steps until the next."""
        self._round += 1
        now = monotonic()
        fitting = int(self._steps * _ROUND_S / max(now - self._began, 1e-6))
        steps = max(1, min(fitting, 2 * self._steps, _MOST_STEPS))
        outcome = self._settle(self._round, _STOP if wants_to_stop else str(steps))
        self._steps = self._steps_left = 1 if outcome == _STOP else int(outcome)
        self._began = now
        if wants_to_stop and outcome != _STOP:  # another was quicker, so book the next free round
            ahead = self._round + 1
            while self._settle(ahead, _STOP) != _STOP:
                ahead += 1
        if self._round > _KEPT_ROUNDS:
            self._service.delete_config_key_value(self._key(self._round - _KEPT_ROUNDS))
        return outcome == _STOP

    def meet(self) -> bool:
        """Waits until all stand at this step. Returns False on all of them if one does not come."""
        self._has_failed = not self._wait("arrived", _ARRIVAL_S)
        return not self._has_failed

    def has_any_saved(self, has_saved: bool) -> bool:
        """Waits until all have tried to save. One copy is enough, since each has the same model."""
        name = "%d-saved" % self._round
        with contextlib.suppress(Exception):  # the chief leaves only if there is a copy
            if has_saved:
                self._settle(name, "yes")
            self._wait("tried", _SAVING_S)
            return self._settle(name, "no") == "yes"
        return True

    def _wait(self, name: str, seconds: int) -> bool:
        try:
            self._service.wait_at_barrier(self._key("%d-%s" % (self._round, name)), seconds * 1000)
        except Exception:
            return False
        return True

    def _settle(self, name: object, proposal: str) -> str:
        """Returns the value that the first worker gave to this name. It never waits for another."""
        try:
            self._service.set_config_key_value(self._key(name), proposal)
        except Exception as error:
            if type(error).__name__ != "AlreadyExistsError":
                raise
            return str(self._service.get_config_key_value(self._key(name), _ARRIVAL_S * 1000))
        return proposal

    def _key(self, name: object) -> str:
        return "tensormedic/%s/%s" % (self._topic, name)


# They outlive a guard, since the service keeps the rounds of an earlier `fit`.
_agreements: "dict[str, Agreement]" = {}


def on(topic: str) -> "Agreement | None":
    """Returns this worker's agreement, or None if its TensorFlow has no service to hold one."""
    context = framework.eager_context()
    if not hasattr(context, "wait_at_barrier") or context.coordination_service is None:
        return None
    if topic not in _agreements:
        _agreements[topic] = Agreement(context, topic)
    return _agreements[topic]
