"""Applies a printed fix to a program's source."""

import textwrap


def code_blocks(finding):
    blocks, block = [], []
    for line in [*finding["fix"].split("\n"), ""]:
        if line.startswith("    "):
            block.append(line[4:])
        elif block:
            blocks.append("\n".join(block))
            block = []
    return blocks


def edited(source, line, *, replace=None, append=None):
    """Replaces a line, or adds after it, at that line's indentation."""
    (old,) = [each for each in source.splitlines() if each.strip() == line]
    indent = old[: len(old) - len(old.lstrip())]
    return source.replace(old, textwrap.indent(replace or f"{line}\n{append}", indent))
