"""Keeps the user's text from acting on a terminal or a page."""

from itertools import groupby

CODE_INDENT = "    "


def printable(text: str) -> str:
    """Spells out control characters, so that a file name or a dict key cannot send escapes."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1]
        for character in text.expandtabs(4)
    )


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def blocks(text: str) -> list[tuple[bool, str]]:
    """Splits a fix or an item of evidence into prose and code, each with whether it is code."""
    runs = groupby(text.split("\n"), lambda line: line.startswith(CODE_INDENT))
    found = []
    for is_code, lines in runs:
        plain = [line.removeprefix(CODE_INDENT) for line in lines]
        found += [(True, "\n".join(plain))] if is_code else [(False, line) for line in plain]
    return found
