"""The process behind `setup(quiet=True)`. It ends only when the last writer has gone."""

import os
import signal
import sys

_SOURCE, _ANSWERS = 0, 1
# Were the filter to die of one of these, the program's next write to stderr would fail.
_IGNORED = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGBREAK")


def main(expects_gpu: bool) -> None:
    for name in _IGNORED:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    from tensormedic.runtime.shared import wire
    from tensormedic.runtime.stderr import channel, noise

    keep = noise.Filter(expects_gpu).keep
    if sys.platform != "win32" and os.fork():
        return

    def show(chunk: bytes) -> None:
        try:
            channel.show(keep(chunk.replace(wire.FLUSH_REQUEST, b"")))
        finally:
            if wire.FLUSH_REQUEST in chunk:
                os.write(_ANSWERS, b".")

    os.write(_ANSWERS, b".")
    channel.drain(_SOURCE, [show])


if __name__ == "__main__":  # started without site-packages, for speed
    sys.path.append(os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "..", ".."))
    main(sys.argv[1] == "gpu")
