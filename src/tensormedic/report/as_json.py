"""The report as JSON. schema.json, beside this file, describes it."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from tensormedic.analysis.finding import Report

if TYPE_CHECKING:
    from tensormedic.analysis.run.comparison import Comparison

SCHEMA = 1


def dumps(report: "Report | Comparison") -> str:
    return json.dumps({"schema": SCHEMA, **asdict(report)}, indent=2)
