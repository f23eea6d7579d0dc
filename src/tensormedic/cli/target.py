"""Works out the command that `run` or `batch` was asked to start."""

import argparse
import os
import re
import shutil
import sys

from tensormedic._errors import UserError


def add_options(parser: argparse.ArgumentParser) -> None:
    """Adds what `resolve` takes. Call it last, since these take the rest of the line."""
    parser.add_argument(
        "-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as python -m does"
    )
    parser.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)


def active_python() -> str:
    """Returns the Python that typing `python` would start, which is rarely our own."""
    python = shutil.which("python") or shutil.which("python3")
    if python is None:
        raise UserError(
            "there is no `python` on the PATH; activate your environment, "
            "or name its interpreter: tensormedic run -- /path/to/python train.py"
        )
    return python


def resolve(words: list[str], module: list[str] | None, name: str = "run") -> list[str]:
    if module is not None:
        if not module:
            raise UserError("-m needs the name of a module")
        return [active_python(), "-m", *module, *words]
    verbatim = words[:1] == ["--"]
    words = words[verbatim:]
    if not words:
        raise UserError(f"name a script or a command, as in: tensormedic {name} train.py")
    first = words[0]
    if first.endswith(".ipynb"):
        export = f"jupyter nbconvert --to script {first}"
        raise UserError(f"{first} is a notebook; export it first: {export}")
    is_script = first.endswith((".py", ".pyw", ".pyz")) or os.path.isdir(first)
    if is_script and not (verbatim and shutil.which(first)):
        _require_script(first)
        return [active_python(), *words]
    found = shutil.which(first)
    if found is None:
        if os.path.isfile(first):
            command = f"tensormedic {name} -- python {first}"
            raise UserError(f"{first} is not executable; put its interpreter first: {command}")
        if re.match(r"\w+=", first):
            raise UserError(f"{first} is no command; to set a variable, put env before it")
        raise UserError(f"no such script, interpreter or command: {first}")
    if _is_python(first) and len(words) > 1 and words[1].endswith(".py"):
        _require_script(words[1])
    # Given a bare name, Windows looks beside our own Python before it looks on the PATH.
    return [found, *words[1:]] if sys.platform == "win32" else words


def _require_script(path: str) -> None:
    if not os.path.exists(path):
        raise UserError(f"no such script: {path}")


def _is_python(program: str) -> bool:
    return re.fullmatch(r"(?i)python[\d.]*(\.exe)?", os.path.basename(program)) is not None


def short_name(command: list[str]) -> str:
    """Returns a name for the recording: the script's or module's, else the program's."""
    scripts = [word for word in command if word.endswith(".py")]
    modules = command[2:3] if command[1:2] == ["-m"] else []
    name = os.path.basename((modules or scripts or command)[0])
    name = re.sub(r"(?i)\.(py|exe)$", "", name)
    return re.sub(r"[^\w.-]", "_", name)[:40] or "run"
