"""The Python processes in the output of top, htop and ps."""

import re
from dataclasses import dataclass

from tensormedic.analysis import figures
from tensormedic.analysis.logs.log import Log

PHRASES = ("%CPU", "PID ", " python", "/python", "ipykernel", "jupyter", ".py")

_SIZE = r"\d{1,12}(?:[.,]\d{1,3})?[kKmMgGtT]?"
_SHARE = r"\d{1,5}(?:[.,]\d)?"
_COMMAND = r"(?P<command>(?:[`|\\_\u2500-\u257f-]+ )*\S+)"
_ROWS = (
    # top and htop
    rf"(?<![\d.,:])(?P<pid>\d{{1,8}}) \S{{1,32}} (?:-?\d{{1,3}}|rt) -?\d\d? (?P<virtual>{_SIZE}) "
    rf"(?P<resident>{_SIZE}) {_SIZE} [RSDTIt] {_SHARE} {_SHARE} [\d:.,h]+ {_COMMAND}",
    # ps aux
    rf"(?<![\d.,:])(?P<pid>\d{{1,8}}) {_SHARE} {_SHARE} (?P<virtual>\d{{1,12}}) "
    rf"(?P<resident>\d{{1,12}}) \S{{1,12}} [RSDTI][\w<+]{{0,5}} \S{{1,8}}(?: \d\d)? [\d:.-]+ "
    rf"{_COMMAND}",
)
_PYTHON = re.compile(r"(?i)python|\.py$|ipykernel|jupyter")
_VIRTUAL, _RESIDENT = {"VSZ", "VIRT", "VSIZE"}, {"RSS", "RES"}
_KIB = 1024


@dataclass(frozen=True)
class Row:
    pid: int
    virtual_bytes: int
    resident_bytes: int


def python_rows(log: Log) -> dict[int, list[Row]]:
    """Returns each process's samples, in the order of the paste."""
    found = [each for pattern in _ROWS for each in log.find_all(pattern)]
    rows = [
        _row(each["pid"], each["virtual"], each["resident"])
        for each in sorted(found, key=lambda each: each.start())
        if _PYTHON.search(each["command"])
    ]
    by_pid: dict[int, list[Row]] = {}
    for row in rows or _under_a_header(log):
        by_pid.setdefault(row.pid, []).append(row)
    return by_pid


def _row(pid: str, virtual: str, resident: str) -> Row:
    return Row(int(pid), figures.to_bytes(virtual, _KIB), figures.to_bytes(resident, _KIB))


def _under_a_header(log: Log) -> list[Row]:
    """Reads columns of the user's own choice, as from `ps -o pid,rss,cmd`."""
    rows, header = [], list[str]()
    for line in log.lines:
        cells = line.split(" ", 32)
        if "PID" in cells and _RESIDENT.intersection(cells):
            header = cells
        elif header and len(cells) >= len(header) and _PYTHON.search(line):
            named = dict(zip(header, cells, strict=False))
            virtual = next((named[name] for name in named if name in _VIRTUAL), "0")
            resident = next((named[name] for name in named if name in _RESIDENT), "0")
            if re.fullmatch(rf"\d{{1,8}} {_SIZE} {_SIZE}", f"{named['PID']} {virtual} {resident}"):
                rows.append(_row(named["PID"], virtual, resident))
    return rows
