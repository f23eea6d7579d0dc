"""Notes the sparse tensors that a queue of TensorFlow 1 batches, and whether a session takes them.

`tf.train.batch` queues only a key, and stores the tensor itself until an op takes it out.
"""

from ... import frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from ...counters import Counters

_TAKING_OP = "TakeManySparseFromTensorsMap"
_MAX_SEEN = 200000


class SparseBatches:
    def __init__(self, counters: "Counters") -> None:
        self._counters = counters
        self._sites: "dict[str, str]" = {}  # by the name of a store that nothing takes from
        self._seen: "set[int]" = set()

    def described(self, caller: "FrameType") -> None:
        """Takes in the frame that is about to describe one of a batch's tensors."""
        variables = frames.own_variables(caller)
        if type(variables.get("t")).__name__ == "SparseTensor":
            store = variables.get("map_op") or variables["storing_op"]
            if store.name not in self._sites:
                site = self._sites[store.name] = self._counters.site(caller)
                self._counters.add("sparse-untaken:" + site)

    def fetched(self, handler: "Any") -> None:
        """Looks through the ops that a run needs. Each is looked at once."""
        if not self._sites or len(self._seen) > _MAX_SEEN:
            return
        waiting = [getattr(each, "op", each) for each in handler._fetches + handler._targets]
        while waiting:
            op = waiting.pop()
            if id(op) not in self._seen and not isinstance(op, (str, bytes)):
                self._seen.add(id(op))
                waiting += [each.op for each in op.inputs] + list(op.control_inputs)
                if op.type == _TAKING_OP:
                    site = self._sites.pop(op.get_attr("shared_name").decode(), None)
                    if site is not None:
                        self._counters.add("sparse-untaken:" + site, -1)
