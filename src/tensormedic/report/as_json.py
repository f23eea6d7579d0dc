"""The report as JSON. schema.json, beside this file, describes it."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from tensormedic.analysis.finding import Report

if TYPE_CHECKING:
    from tensormedic.analysis.run.comparison import Comparison

SCHEMA = 1
_INTERNAL = ("figures", "bytes_per_minute", "explains_crash")


def dumps(report: "Report | Comparison") -> str:
    fields = asdict(report, dict_factory=lambda rows: {k: v for k, v in rows if k not in _INTERNAL})
    return json.dumps({"schema": SCHEMA, **fields}, indent=2)
