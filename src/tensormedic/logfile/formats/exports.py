"""Logs that another program has wrapped: notebooks, JSON lines and Colab's table."""

import csv
import json
import re

_MESSAGE_FIELDS = ("log", "message", "msg", "textPayload", "MESSAGE", "data")
_COLAB_TIME = r"[A-Z][a-z]{2} \d{1,2}, \d{4}, \d{1,2}:\d\d:\d\d\s[AP]M"
_COLAB_ROW = re.compile(rf'\|? ?"?{_COLAB_TIME}"? ?[,|\t] ?(?:INFO|WARNING|ERROR) ?[,|\t] ?(.*)')
# A notebook that is cut short or too large to parse still has one output line on each of its own.
_STRING_ROW = re.compile(r'\s*(?:"evalue": )?(".*"),?')


def is_notebook(head: bytes) -> bool:
    return head.lstrip().startswith(b"{") and bool(re.search(rb'"(cells|nbformat)": ?', head))


def notebook_outputs(data: bytes) -> str | None:
    """Returns the outputs, or None if it does not parse. The source could quote any error."""
    try:
        cells = json.loads(data.decode("utf-8", "replace"))["cells"]
        return "".join(_output(each) for cell in cells for each in cell.get("outputs", ()))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None


def _output(output: dict[str, object]) -> str:
    traceback, data = output.get("traceback"), output.get("data")
    if isinstance(traceback, list):
        return "\n".join([*traceback, f"{output.get('ename')}: {output.get('evalue')}\n"])
    text = data.get("text/plain", "") if isinstance(data, dict) else output.get("text", "")
    joined = "".join(text) if isinstance(text, list) else str(text)
    return joined if joined.endswith("\n") else joined + "\n"


def unwrap(lines: list[str]) -> list[str]:
    rows = [_COLAB_ROW.match(line) for line in lines]
    if sum(map(bool, rows)) >= 2:
        messages = [_cell(row[1]) for row in reversed(rows) if row]  # Colab lists the newest first
        return [line for line, row in zip(lines, rows, strict=True) if not row] + messages + [""]
    is_json = sum(bool(_STRING_ROW.fullmatch(line)) for line in lines) > len(lines) / 4
    return [part for line in lines for part in _message(line, is_json)]


def _cell(text: str) -> str:
    try:
        return next(csv.reader([text]))[0] if text.startswith('"') else text.rstrip(" |")
    except csv.Error:
        return text


def _message(line: str, is_json: bool) -> list[str]:
    quoted = _STRING_ROW.fullmatch(line) if is_json else None
    if quoted is None and not line.startswith(('{"', ',{"', '[{"')):
        return [line]
    try:
        value = json.loads(quoted[1] if quoted else line.strip("[], "))
    except (ValueError, RecursionError):
        return [line]
    if isinstance(value, dict):
        value = next((value[name] for name in _MESSAGE_FIELDS if name in value), None)
    return value.splitlines() if isinstance(value, str) else [line]
