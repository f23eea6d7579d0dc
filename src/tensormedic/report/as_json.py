"""The report as JSON. schema.json, beside this file, describes it."""

import json
from dataclasses import asdict

from tensormedic.analysis.finding import Report

SCHEMA = 1


def dumps(report: Report) -> str:
    return json.dumps({"schema": SCHEMA, **asdict(report)}, indent=2)
