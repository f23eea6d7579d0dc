"""Makes the probe of this process, if it has one, look closely all the time."""

import itertools
import sys

_PROBE = "_tensormedic_inside.probe."

if _PROBE + "probe" in sys.modules:
    probe, looks, inventory = (
        sys.modules[_PROBE + name] for name in ("probe", "investigation", "inventory")
    )
    every_third = itertools.cycle([False, False, True])
    for module, name, value in [
        (probe, "_FIRST_INTERVAL_S", 0.001),
        (probe, "_LAST_INTERVAL_S", 0.001),
        (looks, "_MIN_LINE_SAMPLE_S", 0.02),
        (looks, "_MAX_LINE_SAMPLE_S", 0.02),
        (looks, "_AGED_S", 0.01),
        (
            looks.Investigation,
            "_search_if_due",
            lambda self, _: self._census.search_further(self._activity, self._rest),
        ),
        (sys.modules[_PROBE + "heap.search"], "_SLICE_S", 0.005),
        (inventory.Schedule, "is_due", lambda *_: True),
        (looks.Investigation, "_census_is_due", lambda *_: True),
        (looks.Investigation, "_wants_general_line_sample", lambda *_: next(every_third)),
    ]:
        assert hasattr(module, name), name
        setattr(module, name, value)
