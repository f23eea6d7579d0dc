"""Removes what looks like a secret before it is recorded, since recordings get shared."""

import re

MASK = "***"

_NAME = (
    r"(?:passw(?:or)?d|passphrase|secret|token|credentials?|auth|(?:api|access|private)[_-]?key)"
)
# The word must end the name: `api_token` is a secret, `tokenizer` and `max_tokens` are not.
_SECRET_NAME = _NAME + r"(?:[_-]?(?:key|id))?"
_FLAG = re.compile(rf"(?i)-[\w-]*?(?:{_SECRET_NAME}|[_-]key)")
_QUOTED_VALUE = re.compile(
    rf"""(?ix)
    ( {_SECRET_NAME}
      (?: ["'\]]{{0,2}} [ ]{{0,8}} (?::[ ]?str[ ]?)? [=:] | ["'], )  # assigned or paired
      [ ]{{0,8}} [bru]? (["']) )
    (?: (?!\2) [^\\\n] ){{1,4096}} (?=\2)"""
)
_BARE_VALUE = re.compile(rf"(?i)({_SECRET_NAME}(?:=|: ))[^\s'\"&,;{{%\\]+")
_STRING = re.compile(r"""(["'])(?:(?!\1).)*\1""")
_RECOGNISABLE = re.compile(
    r"(?<=://)[^\s/:@'\"]{1,256}:[^\s/@'\"]{1,256}(?=@)"
    r"|(?<=Bearer )[\w.~+/-]{8,}"
    r"|\b(?:AKIA[0-9A-Z]{16}|(?:hf_|gh[pousr]_|sk-|xox[abp]-)[A-Za-z0-9_-]{20,}|[0-9a-f]{40}\b)"
)


def source(text: str) -> str:
    """Changes string literals only, so the code still parses and keeps its line numbers."""
    return _STRING.sub(lambda literal: output(literal[0]), _mask_quoted(text))


def output(text: str) -> str:
    return _BARE_VALUE.sub(rf"\1{MASK}", _mask_quoted(text))


def _mask_quoted(text: str) -> str:
    return _RECOGNISABLE.sub(MASK, _QUOTED_VALUE.sub(rf"\1{MASK}", text))


def command(arguments: "list[str]") -> "list[str]":
    previous = ["", *arguments]
    return [
        MASK
        if _FLAG.fullmatch(before)
        else output(re.sub(r"(?i)^(-[\w-]*key=).+", rf"\1{MASK}", argument))
        for before, argument in zip(previous, arguments)
    ]
