"""Turns the records of one probe's file into the model."""

from collections.abc import Callable
from typing import Any

from tensormedic.recording.model import (
    Buffer,
    Exhaustion,
    Garbage,
    GpuStart,
    HeldTensors,
    Holder,
    Inside,
    Kept,
    LineCharge,
    Notebook,
    Place,
    Pool,
    Series,
    Trace,
    Window,
)

Record = dict[str, Any]


def _place(fields: list[Any]) -> Place:
    return Place(str(fields[0]), int(fields[1]), str(fields[2]))


def _stack(places: list[Any]) -> tuple[Place, ...]:
    return tuple(map(_place, places))


def _hello(inside: Inside, record: Record) -> None:
    inside.pid, inside.started = int(record["pid"]), record["t"]
    inside.python = record["python"]


def _sample(inside: Inside, record: Record) -> None:
    time = record["t"]
    if record["held"] is not None:
        inside.held.append(time, record["held"])
    importing = bool(record.get("importing"))
    if importing != bool(inside.importing.at(time)):
        inside.importing.append(time, importing)
    if "malloc" in record:
        inside.malloc_in_use.append(time, record["malloc"][0])
        inside.malloc_free.append(time, record["malloc"][1])
    for pool, (in_use, peak) in zip(inside.pools, record.get("gpu", ()), strict=False):
        pool.in_use.append(time, in_use)
        pool.peak.append(time, peak)


def _gpu_pools(inside: Inside, record: Record) -> None:
    inside.pools = [Pool(int(each["bytes"]), each["card"]) for each in record["pools"]]


def _gpu_start(inside: Inside, record: Record) -> None:
    flags = (bool(record[name]) for name in ("growth", "forced", "limited"))
    inside.gpu_start = GpuStart(record["t"], record["how"], _stack(record["stack"]), *flags)


def _late_growth(inside: Inside, record: Record) -> None:
    inside.late_growth = _stack(record["stack"])


def _exhaustion(inside: Inside, record: Record) -> None:
    if record["repeat"] and inside.exhaustions:  # the same failure, now with more in its message
        first = inside.exhaustions[-1]
        first.message += "\n" + record["message"]
        first.op_stack = first.op_stack or _stack(record["op_stack"])
        return
    tensors = [
        HeldTensors(
            path=each["path"],
            bytes=each["bytes"],
            gpu_bytes=each["gpu_bytes"],
            count=each["count"],
            largest=each.get("largest", ""),
            type=each.get("type", ""),
            length=each.get("length", 0),
            bound=each.get("bound"),
            in_library=each.get("in_library", False),
        )
        for each in record["tensors"]
    ]
    inside.exhaustions.append(
        Exhaustion(
            time=record["t"],
            message=str(record["message"]),
            stack=_stack(record["stack"]),
            op_stack=_stack(record["op_stack"]),
            in_use=[each[0] for each in record["gpu"] or ()],
            peaks=[each[1] for each in record["gpu"] or ()],
            tensors=tensors,
        )
    )


def _environment(inside: Inside, record: Record) -> None:
    inside.versions, inside.hooks = dict(record["versions"]), list(record["hooks"])
    inside.collector_on = record["collector_on"]
    inside.worker = str(record.get("worker", ""))


def _counters(inside: Inside, record: Record) -> None:
    for key, value in record["values"].items():
        if key not in inside.counters:
            inside.counters[key] = Series()
        inside.counters[key].append(record["t"], value)


def _steadied_bytes(fields: Record) -> float:
    """A longer container cannot weigh much less.

    The walk divides a sampled buffer among its references, and np.stack briefly adds three.
    """
    size, length = float(fields["bytes"]), fields["length"]
    size_before, length_before, gpu_before = fields["before"] or (0, None, 0)
    is_longer = length and length_before and length > length_before
    return float(size_before) if is_longer and not gpu_before and size < 0.8 * size_before else size


def _census(inside: Inside, record: Record) -> None:
    for fields in record["holders"]:
        holder = inside.holders.setdefault(fields["path"], Holder(fields["path"]))
        points = [
            (record["t"], _steadied_bytes(fields), fields["length"], fields.get("gpu_bytes", 0))
        ]
        if not holder.size and fields["before"] and inside.census_times:
            size, length, gpu_size = fields["before"]
            points.insert(0, (inside.census_times[-1], size, length, gpu_size))
        for time, size, length, gpu_size in points:
            holder.size.append(time, size - gpu_size)
            holder.gpu_size.append(time, gpu_size)
            if length is not None:
                holder.length.append(time, length)
        holder.payload_bytes = fields.get("payload_bytes", 0)
        for name in ("parent", "type", "item", "bound", "limits"):
            setattr(holder, name, fields.get(name, getattr(holder, name)))
        for name in ("native", "models", "views", "in_library"):
            setattr(holder, name, fields.get(name, getattr(Holder, name)))
    for holder in inside.holders.values() if record.get("settings") else ():
        holder.settings = {k: v for k, v in record["settings"].items() if v is not None}
    inside.census_times.append(record["t"])
    inside.census_complete = record["complete"]
    inside.arrays = dict(record["arrays"])


def _window(inside: Inside, record: Record) -> None:
    lines = tuple(
        LineCharge(
            place=_place(line["place"]) if line["place"] else None,
            hits=line["hits"],
            net_bytes=line["net_bytes"],
            most_gained=line["most_gained"],
            most_lost=line["most_lost"],
            adds=line["adds"],
            calls=tuple(line["calls"]),
            distinct_shapes=line["shapes"][0],
            shape_samples=line["shapes"][1],
        )
        for line in record["lines"]
    )
    returns = {_place(each): each[3] for each in record["returns"]}
    stack = _stack(record["main_stack"])
    inside.windows.append(
        Window(record["t"], record["seconds"], record["meter"], stack, lines, returns)
    )
    if record["obstacle"]:
        _note_gap(inside, f"line events ({record['obstacle']})")


def _trace(inside: Inside, record: Record) -> None:
    inside.traces.append(
        Trace(
            time=record["t"],
            key=record["key"],
            name=record["name"],
            counted_as=record["counted_as"] or "",
            place=_place(record["place"]) if record["place"] else None,
            site=record["site"],
            arguments=record["arguments"],
        )
    )


def _buffer(inside: Inside, record: Record) -> None:
    names = ("stage", "site", "by_user", "size", "input_count", "element_bytes", "upstream")
    inside.buffers.append(Buffer(time=record["t"], **{name: record[name] for name in names}))


def _batched(inside: Inside, record: Record) -> None:
    for buffer in inside.buffers:
        if (buffer.site, buffer.stage) == (record["site"], record["stage"]):
            buffer.batch_size = record["size"]


def _garbage(inside: Inside, record: Record) -> None:
    inside.garbage += [
        Garbage(
            time=record["t"],
            function=_place(found["function"]),
            type=found["type"],
            objects=found["objects"],
            bytes=found["bytes"],
            held_by_probe=found["held"],
            aged=found["aged"],
            links=[(cls, name, direct) for cls, name, direct in found["links"]],
        )
        for found in record["found"]
    ]


def _notebook(inside: Inside, record: Record) -> None:
    inside.notebook = Notebook(
        [Kept(e["path"], e["type"], int(e["bytes"]), int(e["gpu_bytes"])) for e in record["kept"]],
        _place(record["raised"]) if record["raised"] else None,
        {_place(each["place"]): list(map(int, each["gains"])) for each in record["rebuilds"]},
    )


def _site(inside: Inside, record: Record) -> None:
    inside.sites[record["name"]] = _stack(record["stack"])


def _exit(inside: Inside, record: Record) -> None:
    inside.exited = record["t"]


def _note_gap(inside: Inside, what: str) -> None:
    if what not in inside.gaps:
        inside.gaps.append(what)


_HANDLERS: dict[str, Callable[[Inside, Record], None]] = {
    "hello": _hello,
    "sample": _sample,
    "environment": _environment,
    "modules": lambda inside, record: inside.files.extend(record["files"]),
    "counters": _counters,
    "site": _site,
    "census": _census,
    "window": _window,
    "trace": _trace,
    "buffer": _buffer,
    "batched": _batched,
    "garbage": _garbage,
    "notebook": _notebook,
    "gpu-pools": _gpu_pools,
    "gpu-start": _gpu_start,
    "late-growth": _late_growth,
    "exhaustion": _exhaustion,
    "gap": lambda inside, record: _note_gap(inside, record["what"]),
    "fault": lambda inside, record: _note_gap(
        inside, f"part of the inside view (the probe met {record['what']})"
    ),
    "exit": _exit,
}


def apply(inside: Inside, record: Record) -> None:
    """A kind that this release does not know is passed over."""
    inside.last_seen = max(inside.last_seen, record["t"])
    handler = _HANDLERS.get(record["kind"])
    if handler is not None:
        handler(inside, record)
