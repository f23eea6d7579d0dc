"""Finds and empties the strings and comments in Python code.

`tokenize` would not do: the code may be a fragment, a notebook's cell, or newer than our Python.
"""

import re

OMITTED = "..."
PREFIX = r"(?:[bBrRuUfFtT]{1,2})?"
_QUOTE = re.compile(rf"((?<!\w){PREFIX}|)('''|\"\"\"|['\"])")
# A comment, or what IPython hands to a shell or a magic.
_TO_LINE_END = r"(?P<mark>#|!(?!=)|(?:^[ \t]*|= *)%%?[a-zA-Z]\w*)[^\n]*"
_NEXT = re.compile(rf"(?m){_TO_LINE_END}|{_QUOTE.pattern}")


def string_at(text: str, start: int) -> tuple[int, int, int]:
    """Returns where a string's contents begin and end, and where it ends. It may be unclosed."""
    opening = _QUOTE.match(text, start)
    assert opening is not None
    quote, has_fields = opening[2], not {"f", "t"}.isdisjoint(opening[1].lower())
    at = opening.end()
    while at < len(text) and not (text[at] == "\n" and len(quote) == 1):
        if text.startswith(quote, at):
            return opening.end(), at, at + len(quote)
        if has_fields and text[at] == "{":
            at = at + 2 if text.startswith("{{", at) else _field_end(text, at + 1)
        else:
            at += 2 if text[at] == "\\" and text[at + 1 : at + 2] != "{" else 1
    at = min(at, len(text))
    return opening.end(), at, at


def _field_end(text: str, at: int) -> int:
    """Skips the code in an f-string's braces, which from Python 3.12 may use the same quotes."""
    depth = 0
    while at < len(text) and not (depth == 0 and text[at] in ":}"):
        if _QUOTE.match(text, at):
            at = string_at(text, at)[2]
        else:
            depth += (text[at] in "([{") - (text[at] in ")]}")
            at += 1
    return at


def emptied(contents: str) -> str:
    return "\n".join(OMITTED if line else "" for line in contents.split("\n"))


def without_text(code: str) -> str:
    """Returns the code, line for line, with nothing in its strings and comments."""
    parts, at = [], 0
    while found := _NEXT.search(code, at):
        if found["mark"]:
            rest = f" {OMITTED}" if found.end() > found.end("mark") else ""
            parts += [code[at : found.end("mark")], rest]
            at = found.end()
        else:
            begin, end, after = string_at(code, found.start())
            parts += [code[at:begin], emptied(code[begin:end]), code[end:after]]
            at = after
    return "".join(parts) + code[at:]
