"""Fixes for a `tf.data` stage. Each changes the stage, since one added after it cures nothing."""

import ast

from tensormedic.analysis.evidence import fix
from tensormedic.analysis.finding import Location
from tensormedic.analysis.fixes import own_line
from tensormedic.analysis.source.files import Sources

_SHUFFLED_BYTES = 256 * 1024 * 1024
_ADVICE = {
    "cache": "cache on disk instead, or remove the cache",
    "prefetch": "a few batches ahead are enough",
    "shuffle": "shuffle file names or indexes before decoding them, or use a smaller buffer",
}


def fitting(stage: str, element_bytes: int | None, most: int) -> int:
    """Returns how many elements the stage should keep in memory, which is at most `most`."""
    if stage == "cache":
        return 0
    if stage == "prefetch":
        return min(2, most)
    return min(most, max(10, min(1000, _SHUFFLED_BYTES // (element_bytes or 1))))


def shrunk(stage: str, size: int, sources: Sources, at: Location | None) -> str:
    argument = '"train.cache"' if stage == "cache" else str(size)
    return resized(_ADVICE[stage], stage, argument, sources, at)


def resized(advice: str, stage: str, argument: str, sources: Sources, at: Location | None) -> str:
    """Gives the stage another first argument, and keeps the rest."""
    line = None
    match own_line.calls(sources, at, stage):
        case [call]:
            old = call.argument("filename" if stage == "cache" else "buffer_size")
            if old is not None:
                line = call.edited((*own_line.span(old), argument))
            else:
                line = call.edited((*call.link, f".{stage}({argument})"))
    if line is None:
        return fix(f"{advice}. Change the call to:", [f".{stage}({argument})"])
    return fix(f"{advice}. Change the line to:", [line])


def cache_first(sources: Sources, at: Location | None) -> str:
    advice = "cache the finite data, before repeating it and before any random augmentation"
    line = None
    match own_line.calls(sources, at, "cache"), own_line.calls(sources, at, "repeat"):
        case [cache], [repeat] if repeat.node in ast.walk(cache.method):
            before = repeat.link[0]
            line = cache.edited((*cache.link, ""), (before, before, ".cache()"))
    if line is None:
        return fix(f"{advice}. Move this .cache() ahead of the .repeat():", [".cache().repeat()"])
    return fix(f"{advice}. Change the line to:", [line])
