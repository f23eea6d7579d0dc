"""Knows TensorFlow's start-up messages. Whatever it does not know is not noise."""

import re

# The level and the source file of a line from TensorFlow's C++ code, in its old and new forms.
_LOG_LINE = re.compile(
    rb"(?:[0-9-]{10} [0-9:.]{8,15}: )?([IWE])(?:[0-9]{4} [0-9:.]+ +[0-9]+)? "
    rb"(?:[^\]\n]*[/\\])?([\w.]+\.(?:cc|h)):[0-9]+\] ?(.*)"
)
# At level I these files only announce libraries, devices and compilers.
_ANNOUNCERS = frozenset(
    b"""compile_mlir_util.cc cpu_feature_guard.cc cpu_utils.cc cuda_blas.cc cuda_diagnostics.cc
    cuda_dnn.cc cuda_executor.cc cuda_gpu_executor.cc cudart_stub.cc device_compiler.h dso_loader.cc
    dump_mlir_util.cc gpu_device.cc gpu_process_state.cc mlir_graph_optimization_pass.cc port.cc
    process_util.cc service.cc util.cc xla_compilation_cache.cc xla_cpu_device.cc
    xla_gpu_device.cc""".split()
)
_HARMLESS = re.compile(
    rb"NUMA node|library wasn't compiled to use|Unable to register \w+ factory|TF-TRT Warning"
    rb"|library 'libnvinfer|computation placer already registered|A non-primary context"
    rb"|Overriding (?:orig_value|allow_growth) setting|Not using XLA:CPU for cluster"
)
# With no GPU these are expected. With one, they say why training runs on the CPU.
_NO_GPU = re.compile(
    rb"failed call to cuInit|Could not (?:load dynamic|dlopen) library|Could not find cuda drivers"
    rb"|Cannot dlopen some GPU libraries|Ignore above cudart dlerror"
)
_OTHER_NOISE = re.compile(
    rb"WARNING: All log messages before absl::InitializeLog|Using TensorFlow backend\.\s*$"
    rb"|.*[/\\]tensor(?:flow|board)[/\\].*: FutureWarning: Passing \(type, 1\)"
    rb"|WARNING: Logging before flag parsing goes to stderr"
)
_DEPRECATION = re.compile(
    rb"(?:WARNING:tensorflow:|W[0-9]{4} [^\]]*\] )From .*(?:is|are) deprecated"
)
_SECOND_LINES = (
    b"Your kernel may have been built without NUMA",
    b"To enable them",
    b"To enable the following instructions",
    b"Skipping registering GPU devices",
)
_CONTINUATION = re.compile(
    b"|".join(_SECOND_LINES)
    + rb"|(?:name|major|coreClock|Total memory|Free memory|totalMemory): |pciBusID|\s*$"
    rb"|=== Source Location Trace|[\w./]+\.(?:cc|h):[0-9]+\s*$"
    rb"|  (?:_np_q\w+|np_resource) = np\.dtype"
)
# Some C libraries write a line in pieces, down to single bytes: any start of a date, or of a stamp.
_BEGUN = re.compile(
    rb"2(?:0[0-9]{0,2})?|20[0-9]{2}-[0-9:. -]{0,26}(?:[IWE](?: .*)?)?|[IWE]0{1,4}|[IWE]0000 .*"
)
_LONGEST_LINE = 2000
_INSTRUCTIONS = b"Instructions for updating:"


def is_deprecation(message: str) -> bool:
    return bool(_DEPRECATION.match(b"WARNING:tensorflow:" + message.encode("utf-8", "replace")))


def _may_continue(unfinished: bytes) -> bool:
    has_begun = any(each.startswith(unfinished) for each in _SECOND_LINES)
    return has_begun or bool(unfinished.strip() and _CONTINUATION.match(unfinished))


class Filter:
    """Drops start-up noise. An unfinished line passes at once, unless it begins as noise does."""

    def __init__(self, expects_gpu: bool) -> None:
        self._expects_gpu = expects_gpu
        self._in_noise = False
        self._instructions_follow = False
        self._begun = b""

    def keep(self, chunk: bytes) -> bytes:
        """Returns the part of a chunk to show. An empty chunk gives up what is held back."""
        *lines, unfinished = (self._begun + chunk).split(b"\n")
        kept = [line + b"\n" for line in lines if not self._is_noise(line)]
        may_be_noise = _BEGUN.fullmatch(unfinished) or (
            self._in_noise and unfinished and _may_continue(unfinished)
        )
        if chunk and may_be_noise and len(unfinished) < _LONGEST_LINE:
            self._begun, unfinished = unfinished, b""
        else:
            self._begun, self._in_noise = b"", self._in_noise and not unfinished
        return b"".join(kept) + unfinished

    def _is_noise(self, line: bytes) -> bool:
        if self._in_noise and (self._instructions_follow or line.startswith(_INSTRUCTIONS)):
            self._instructions_follow = line.startswith(_INSTRUCTIONS)
            return True
        if not (self._in_noise and _CONTINUATION.match(line)):
            self._in_noise = self._starts_noise(line[:_LONGEST_LINE])
        return self._in_noise

    def _starts_noise(self, line: bytes) -> bool:
        logged = _LOG_LINE.match(line)
        if logged is None:
            return bool(_OTHER_NOISE.match(line) or _DEPRECATION.match(line))
        level, file, message = logged.groups()
        if _NO_GPU.search(message):
            return not self._expects_gpu or b"libnvinfer" in message
        return (level == b"I" and file in _ANNOUNCERS) or bool(_HARMLESS.search(message))
