"""Opens a recording: finished, cut off by a kill, or still being written."""

import json
from collections.abc import Iterator
from pathlib import Path

from tensormedic._errors import UserError
from tensormedic.inside.wire import FORMAT, PROCESS_FILE_PREFIX
from tensormedic.recording import RUN_FILE, STDERR_FILE, STDERR_LATER_FILES, probe_records
from tensormedic.recording.model import Card, Ending, Inside, Limit, Process, Recording, Stop
from tensormedic.recording.probe_records import Record

_STDERR_FILE_BYTES = 2 * 1024 * 1024
_MALFORMED = (ValueError, KeyError, TypeError, IndexError, AttributeError)


class Reader:
    """Each call of `refresh` reads only what was appended since the last."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._offsets: dict[Path, int] = {}
        self._probes: dict[Path, Inside] = {}
        self._sampled: list[Process] = []
        self._living: dict[int, Process] = {}
        self._recording = Recording(folder)

    def refresh(self) -> Recording:
        recording = self._recording
        for path in [self._folder / RUN_FILE, *self._folder.glob(f"{PROCESS_FILE_PREFIX}*.jsonl")]:
            for line in self._new_lines(path):
                try:
                    self._apply(path, json.loads(line))
                except _MALFORMED:
                    recording.damaged_records += 1
        recording.processes = _join(self._sampled, list(self._probes.values()))
        has_failed = recording.ending is not None and recording.ending.status != 0
        if has_failed or any(each.exhaustions for each in self._probes.values()):
            recording.stderr = self._stderr()
        return recording

    def _new_lines(self, path: Path) -> Iterator[bytes]:
        offset = self._offsets.get(path, 0)
        try:
            if path.stat().st_size == offset:
                return
        except FileNotFoundError:
            return
        with path.open("rb") as file:
            file.seek(offset)
            for line in file:
                if not line.endswith(b"\n"):  # torn by a kill, or still being written
                    return
                offset = self._offsets[path] = offset + len(line)
                if line.strip():
                    yield line

    def _apply(self, path: Path, record: Record) -> None:
        if record["kind"] in ("run", "hello") and record["format"] > FORMAT:
            raise UserError(
                f"{self._folder} is in recording format {record['format']}, and this tensormedic "
                f"reads up to format {FORMAT}; upgrade tensormedic to open it"
            )
        record["t"] = float(record["t"])
        if path.name == RUN_FILE:
            self._apply_run(record)
        else:
            if path not in self._probes:
                self._probes[path] = Inside()
            probe_records.apply(self._probes[path], record)

    def _apply_run(self, record: Record) -> None:
        recording, time = self._recording, record["t"]
        match record["kind"]:
            case "run":
                recording.started, recording.command = time, list(map(str, record["command"]))
            case "process":
                process = Process(int(record["pid"]), time, str(record["name"]), record["parent"])
                self._living[process.pid] = process
                self._sampled.append(process)
            case "memory":
                process = self._living[record["pid"]]
                process.held.append(time, record["low"])
                process.peak.append(time, record["high"])
                if record["resident"] >= process.resident_bytes:
                    process.resident_bytes = int(record["resident"])
                    process.virtual_bytes = int(record["virtual"])
            case "gone":
                self._living[record["pid"]].gone = time
            case "limit":
                recording.limit = Limit(int(record["bytes"]), str(record["source"]))
            case "headroom":
                recording.headroom.append(time, record["bytes"])
            case "oom-kills":
                recording.oom_kills.append(time, record["count"])
            case "gpu":
                card = Card(int(record["card"]), str(record["name"]), int(record["total"]))
                recording.cards[card.index] = card
            case "gpu-memory":
                sizes = {int(pid): size for pid, size in record["processes"]}
                recording.cards[record["card"]].note(time, record["used"], sizes)
            case "gpu-process":
                recording.gpu_process_names[int(record["pid"])] = str(record["name"])
            case "no-gpu":
                recording.no_cards = str(record["why"])
            case "stop":
                recording.stops.append(Stop(time, int(record["bytes"]), int(record["cap"])))
            case "stop-kill":
                recording.stops[-1].killed_for = "ceiling" if record["is_over_ceiling"] else "grace"
            case "restart":
                recording.restarts.append(time)
                for process in self._living.values():
                    process.gone = process.gone or time
            case "gave-up":
                recording.gave_up = True
            case "source":
                recording.sources[str(record["file"])] = str(record["text"])
            case "exit":
                recording.ending = Ending(time, int(record["status"]), record["signal"])

    def _stderr(self) -> str:
        parts = []
        for name in (STDERR_FILE, *STDERR_LATER_FILES):
            try:
                with (self._folder / name).open("rb") as file:
                    parts.append(file.read(_STDERR_FILE_BYTES))
            except FileNotFoundError:
                continue
        return b"".join(parts).decode("utf-8", "replace")


def _join(sampled: list[Process], probes: list[Inside]) -> list[Process]:
    """Pairs each probe with its process. After an exec, the later probe speaks for the pid."""
    processes = list(sampled)
    by_pid: dict[int, list[Process]] = {}
    for process in sampled:
        by_pid.setdefault(process.pid, []).append(process)
    for inside in sorted((each for each in probes if each.pid), key=lambda each: each.started):
        same = [p for p in by_pid.get(inside.pid, []) if p.gone is None or p.gone >= inside.started]
        if same:
            same[0].inside = inside
        else:  # born after the supervisor's death, or in another pid namespace
            processes.append(Process(inside.pid, inside.started, "python", inside=inside))
    return processes


def read(folder: str) -> Recording:
    path = Path(folder)
    try:
        if not path.exists():
            raise UserError(f"{folder} does not exist")
        if not path.is_dir():
            raise UserError(f"{folder} is a file; name the folder that `tensormedic run` printed")
        if not (path / RUN_FILE).exists():
            inner = sorted(each.parent for each in path.glob(f"*/{RUN_FILE}"))
            hint = f"; one inside it is {inner[-1]}" if inner else f" (it has no {RUN_FILE})"
            raise UserError(f"{folder} is not a recording{hint}")
        return Reader(folder).refresh()
    except OSError as error:
        raise UserError(f"cannot read {error.filename or folder}: {error.strerror}") from None
