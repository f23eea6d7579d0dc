"""Starts the program as it would start without us. Imports little, since start-up waits on it."""

import os
import subprocess
import sys
import time

from tensormedic._errors import UserError
from tensormedic.host import system
from tensormedic.runtime.shared.wire import RECORDING_VARIABLE
from tensormedic.runtime.stderr.channel import open_channel

_HERE = os.path.dirname(os.path.abspath(__file__))
_BOOT_FOLDER = os.path.join(os.path.dirname(_HERE), "_boot")
_WITNESS_WAIT_S = 0.1
_DRAIN_WAIT_S = 2.0
_UNWATCHED_WAIT_S = 1.0


class Settings:
    """What the user asked `run` to change."""

    def __init__(self) -> None:
        self.environment: dict[str, str] = {}
        self.quiet_on = ""  # to hide start-up messages: "gpu" or "cpu", for what the job runs on
        self.is_silent = False  # it gets no input, and its output is only recorded
        self.directory: str | None = None  # to start in, if not ours


class Program:
    """The user's command, in our process group and with our stdin and stdout.

    With no folder it runs unobserved, which is better than not running.
    """

    def __init__(self, command: list[str], folder: str | None, settings: Settings) -> None:
        self._relay: subprocess.Popen[bytes] | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self.was_signalled = False
        self._nowhere = subprocess.DEVNULL if settings.is_silent else None
        self._witnessed: dict[int, float] = {}
        channel = open_channel() if folder or settings.quiet_on else None
        if channel is None and (settings.quiet_on or settings.is_silent) and sys.stderr is not None:
            channel = os.pipe()  # on a Windows console, which costs progress bars their width
        try:
            if channel:
                self._relay = _start_relay(
                    self._nowhere, channel[0], folder or "", settings.quiet_on
                )
                # While we hold the reading end too, the program outlives a killed relay.
                self._relay_arguments = os.dup(channel[0]), folder or "", settings.quiet_on
            system.outlast_signals(self._pass_on)
            self._process = subprocess.Popen(
                command,
                cwd=settings.directory,
                env=_environment(folder, settings),
                stdin=self._nowhere,
                stdout=self._nowhere,
                stderr=channel[1] if channel and self._relay else None,
                close_fds=system.CLOSE_INHERITED,
            )
        except OSError as error:
            raise UserError(f"cannot start {command[0]}: {error.strerror}") from None
        finally:
            for descriptor in channel or ():
                os.close(descriptor)
        system.catch_ignored_signals(self._forward)
        self.pid = self._process.pid
        self._exit_notice = system.open_exit_notice(self.pid)

    def wait(self, timeout_s: float) -> int | None:
        """Waits, and gives the return code, or None if the program is still running."""
        assert self._process is not None
        self._replace_killed_relay()
        if self._exit_notice is not None:
            # Popen.wait would wake many times, and take the core from the program each time.
            system.wait_until_readable(self._exit_notice, timeout_s)
            return self._process.poll()
        try:
            return self._process.wait(timeout_s)
        except subprocess.TimeoutExpired:
            return None

    def _replace_killed_relay(self) -> None:
        if self._relay is not None and self._relay.poll():
            self._relay = _start_relay(self._nowhere, *self._relay_arguments) or self._relay

    def drain_stderr(self) -> None:
        """Lets the program's last words come before ours. A surviving child keeps the relay."""
        if self._relay is not None:
            try:
                self._relay.wait(_DRAIN_WAIT_S)
            except subprocess.TimeoutExpired:
                return

    def _pass_on(self, number: int) -> None:
        if self._process is None:
            raise SystemExit(128 + number)
        self.was_signalled = True
        self._forward(number)

    def _forward(self, number: int) -> None:
        assert self._process is not None
        if system.CAN_FORWARD_SIGNALS and not self._reached_everyone(number):
            self._process.send_signal(number)

    def _reached_everyone(self, number: int) -> bool:
        """Returns whether the relay got the signal too, as from Ctrl-C, `timeout` or Slurm.

        The program then has its own copy, and a second would cut its handler short.
        """
        if self._relay is None or self._relay.stdout is None:
            return False
        deadline = time.monotonic() + _WITNESS_WAIT_S
        while time.monotonic() - self._witnessed.get(number, float("-inf")) > 2 * _WITNESS_WAIT_S:
            left_s = max(0.0, deadline - time.monotonic())
            numbers = system.read_waiting(self._relay.stdout.fileno(), left_s)
            if not numbers:
                return False
            self._witnessed.update(dict.fromkeys(numbers, time.monotonic()))
        return True


class Launcher:
    """Starts the command, and again for each restart."""

    def __init__(self, command: list[str], folder: str | None, settings: Settings) -> None:
        self.command = command
        self._arguments = command, folder, settings
        self.older_shm = system.names_in_shm()
        self.start()

    def start(self) -> None:
        self.program = Program(*self._arguments)

    def wait(self) -> int:
        while (returncode := self.program.wait(_UNWATCHED_WAIT_S)) is None:
            continue
        return returncode


def _start_relay(
    output: int | None, source: int, *arguments: str
) -> "subprocess.Popen[bytes] | None":
    command = [sys.executable, "-I", "-S", os.path.join(_HERE, "relay_process.py"), *arguments]
    try:
        return subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE, stderr=output)
    except OSError:
        return None


def _environment(folder: str | None, settings: Settings) -> dict[str, str] | None:
    if folder is None and not settings.environment:
        return None
    inherited = os.environ.get("PYTHONPATH")
    return {
        **os.environ,
        **settings.environment,
        "PYTHONPATH": _BOOT_FOLDER + os.pathsep + inherited if inherited else _BOOT_FOLDER,
        # With no recording, the boot file still applies the GPU settings.
        RECORDING_VARIABLE: os.path.abspath(folder) if folder else "",
    }
