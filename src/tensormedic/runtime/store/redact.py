"""Removes what looks like a secret before it is recorded, since recordings get shared."""

import re
from itertools import accumulate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

MASK = "***"

_NAME = (
    r"(?:passw(?:or)?d|passphrase|secret|token|credentials?|auth|(?:api|access|private)[_-]?key)"
)
# The word must end the name: `api_token` is a secret, `tokenizer` and `max_tokens` are not.
_SECRET_NAME = _NAME + r"(?:[_-]?(?:key|id))?"
_FLAG = re.compile(rf"(?i)-[\w-]*?(?:{_SECRET_NAME}|[_-]key)")
# The patterns with a name are for text in lower case. Ignoring case would take thrice as long.
_QUOTED_VALUE = re.compile(
    rf"""(?x)
    {_SECRET_NAME}
    (?: ["'\]]{{0,2}} [ ]{{0,8}} (?::[ ]?str[ ]?)? [=:] | ["'], )  # assigned or paired
    [ ]{{0,8}} [bru]? (["']) (?P<secret> (?: (?!\1) [^\\\n] ){{1,4096}} ) (?=\1)"""
)
_IN_URL = re.compile(r"://(?P<secret>[^\s/:@'\"]{1,256}:[^\s/@'\"]{1,256})(?=@)")
_BEARER = re.compile(r"Bearer (?P<secret>[\w.~+/-]{8,})")
_TOKEN = re.compile(
    r"\b(?P<secret>AKIA[0-9A-Z]{16}|(?:hf_|gh[pousr]_|sk-|xox[abp]-)[A-Za-z0-9_-]{20,}"
    r"|[0-9a-f]{40}\b)"
)
_BARE_VALUE = re.compile(rf"{_SECRET_NAME}(?:=|: )(?P<secret>[^\s'\"&,;{{%\\]+)")
_SECRETS = (_QUOTED_VALUE, _IN_URL, _BEARER, _TOKEN, _BARE_VALUE)
# A pattern is slow, so it runs only on text with one of its clues.
_NAME_CLUES = ("passw", "passphrase", "secret", "token", "credential", "auth", "key")
_TOKEN_CLUES = ("AKIA", "hf_", "sk-", "xox", *("gh%s_" % kind for kind in "pousr"))
_HEX_TO_ZEROS = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_LITERAL = re.compile(r"""(?s)(\w*)("{3}|'{3}|"|')(.*)\2""")
_FIELD = re.compile(r"\{\{|\{(?:[^{}]|\{[^{}]*\})*\}")


def _spans(pattern: "re.Pattern[str]", text: str) -> "list[tuple[int, int]]":
    if pattern in (_QUOTED_VALUE, _BARE_VALUE):
        text = text.replace("\u0130", "i").lower()  # the one letter that would become two
        if not any(clue in text for clue in _NAME_CLUES):
            return []
    elif pattern is _TOKEN and not any(clue in text for clue in _TOKEN_CLUES):
        zeros = text.encode("ascii", "replace").translate(_HEX_TO_ZEROS)
        if b"0" * 40 not in zeros:
            return []
    return [found.span("secret") for found in pattern.finditer(text)]


def output(text: str) -> str:
    for pattern in _SECRETS:
        edges = [0, *(edge for span in _spans(pattern, text) for edge in span), len(text)]
        text = MASK.join(text[start:end] for start, end in zip(edges[::2], edges[1::2]))
    return text


def source(text: str) -> str:
    """Masks secrets in strings and comments only, so that the code keeps its meaning."""
    spans = [span for pattern in _SECRETS for span in _spans(pattern, text)]
    if not spans:
        return text
    hidden = {index for span in spans for index in range(*span)}.difference(_code_indexes(text))
    return "".join(
        character if index not in hidden else "" if index - 1 in hidden else MASK
        for index, character in enumerate(text)
    )


def _code_indexes(text: str, offset: int = 0) -> "Iterator[int]":
    """Yields the index of each character of code, up to the first that cannot be read as such."""
    import tokenize  # late, since `run` imports this module before it starts the program

    lines = [line + "\n" for line in text.split("\n")]
    starts = list(accumulate([offset, *map(len, lines)]))
    try:
        for kind, string, (row, column), _, _ in tokenize.generate_tokens(iter(lines).__next__):
            start, literal = starts[row - 1] + column, _LITERAL.fullmatch(string)
            if kind == tokenize.ERRORTOKEN:
                return
            if kind == tokenize.STRING and literal:
                yield from range(start, start + literal.start(3))
                yield from range(start + literal.end(3), start + len(string))
                # Before Python 3.12, an f-string and the code in its fields are one token.
                for field in _FIELD.finditer(string) if "f" in literal[1].lower() else ():
                    yield from _code_indexes(field[0], start + field.start())
            elif kind != tokenize.COMMENT and not tokenize.tok_name[kind].endswith("_MIDDLE"):
                yield from range(start, start + len(string))
    except (tokenize.TokenError, SyntaxError, ValueError):
        return


def command(arguments: "list[str]") -> "list[str]":
    previous = ["", *arguments]
    return [
        MASK
        if _FLAG.fullmatch(before)
        else output(re.sub(r"(?i)^(-[\w-]*key=).+", rf"\1{MASK}", argument))
        for before, argument in zip(previous, arguments)
    ]
