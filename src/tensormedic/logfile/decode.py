"""Opens a log whatever its compression and encoding, and refuses what is not text."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from tensormedic._errors import UserError
from tensormedic.logfile.formats import exports

_MIB = 1024 * 1024
BLOCK_BYTES = _MIB
_SNIFFED_BYTES = 64 * 1024
_LARGEST_NOTEBOOK_BYTES = 32 * _MIB
# Logs shrink 10 to 100 times. Past both of these, the rest of a compressed file is left unread.
_ALWAYS_UNPACKED_BYTES, _LARGEST_RATIO = 128 * _MIB, 200
_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_ARCHIVES = {b"PK\x03\x04": "zip", b"BZh9": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd"}
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF")
_NOT_IN_TEXT = bytes([*range(1, 7), *range(14, 26), *range(28, 32)])
_CODE_PAGES = ["cp1252", "cp1251", "cp1250", "cp866", "cp932", "euc_jp", "gb18030", "big5", "cp949"]
_CYRILLIC_WORD = re.compile(rb"[\xc0-\xff][\xe0-\xff]{2,}")
_SAMPLED_BYTES = 16 * 1024


class _Counted(io.RawIOBase):
    """Gives back the bytes that were sniffed, since standard input cannot seek."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = head, rest
        self.count = 0

    def read(self, size: int = -1) -> bytes:
        size = BLOCK_BYTES if size < 0 else size
        data, self._head = self._head[:size] or self._rest.read(size), self._head[size:]
        self.count += len(data)
        return data


class Source:
    def __init__(self, name: str) -> None:
        self._name = name
        self._label = "standard input" if name == "-" else name
        self.gaps: list[str] = []

    def blocks(self) -> Iterator[bytes]:
        """In an encoding that agrees with ASCII."""
        try:
            if self._name == "-":
                if sys.stdin is None:
                    raise UserError("standard input is closed")
                yield from self._readable(self._unpacked(sys.stdin.buffer))
            else:
                with open(self._name, "rb") as file:
                    yield from self._readable(self._unpacked(file))
        except OSError as error:
            raise UserError(f"cannot read {self._label}: {error.strerror or error}") from None

    def _unpacked(self, file: BinaryIO) -> Iterator[bytes]:
        head = file.read(_SNIFFED_BYTES)
        raw = _Counted(head, file)
        if not head.startswith(b"\x1f\x8b"):
            yield from iter(lambda: raw.read(BLOCK_BYTES), b"")
            return
        unpacked, block = gzip.GzipFile(fileobj=raw), bytearray()
        try:
            while piece := unpacked.read1(BLOCK_BYTES - len(block)):
                block += piece
                if len(block) == BLOCK_BYTES:
                    yield bytes(block)
                    block.clear()
                if unpacked.tell() > max(_ALWAYS_UNPACKED_BYTES, _LARGEST_RATIO * raw.count):
                    self.gaps.append(
                        f"all after the first {unpacked.tell() // _MIB} MiB (the file unpacks to "
                        f"over {_LARGEST_RATIO} times its size; unpack it to have it all read)"
                    )
                    break
        except (EOFError, zlib.error, gzip.BadGzipFile):
            if not block and not unpacked.tell():
                raise UserError(f"{self._label} is a damaged gzip file") from None
            self.gaps.append("the end of the file (its gzip data is cut short or damaged)")
        yield bytes(block)

    def _readable(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        first = next(blocks, b"")
        wide = _wide_encoding(first[:_SNIFFED_BYTES])
        if wide is not None:
            decoder = codecs.getincrementaldecoder(wide)("replace")
            first = decoder.decode(first).encode("utf-8", "replace")
            blocks = (decoder.decode(block).encode("utf-8", "replace") for block in blocks)
        first = first.removeprefix(codecs.BOM_UTF8)
        self._refuse_binary(first[:_SNIFFED_BYTES])
        if exports.is_notebook(first):
            while len(first) <= _LARGEST_NOTEBOOK_BYTES and (block := next(blocks, None)):
                first += block
            outputs = (
                exports.notebook_outputs(first) if len(first) <= _LARGEST_NOTEBOOK_BYTES else None
            )
            if outputs is not None and not outputs.strip():
                raise UserError(f"{self._label} is a notebook with no saved output")
            first = first if outputs is None else outputs.encode("utf-8", "replace")
        yield first
        yield from blocks

    def _refuse_binary(self, head: bytes) -> None:
        for magic, kind in _ARCHIVES.items():
            if head.startswith(magic):
                raise UserError(f"{self._label} is a {kind} archive; unpack it first")
        if head.startswith(_PICTURES):
            raise UserError(f"{self._label} is a picture or a PDF; paste the text itself")
        # A crash or a rotated log leaves runs of NUL bytes in real text.
        text = re.sub(rb"\0{16,}", b"", head)
        odd = len(text) - len(text.translate(None, _NOT_IN_TEXT + b"\0"))
        if odd > 0.02 * len(text) + 2 or (head and not text):
            raise UserError(f"{self._label} is a binary file, not a log")

    def text(self, data: bytes) -> str:
        text = _decode(data)
        if not text.strip():
            raise UserError(f"{self._label} is empty")
        return text


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 5 and min(even, odd) < len(head) / 50:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _decode(data: bytes) -> str:
    """A paste can mix encodings, so only the lines that are not UTF-8 get a guessed one."""
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        pass
    import charset_normalizer  # slow to import, and seldom needed

    lines = data.split(b"\n")
    foreign = {line for line in lines if "\ufffd" in line.decode("utf-8", "replace")}
    sample = b"\n".join(line[:400] for line in lines if line in foreign)[:_SAMPLED_BYTES]
    guess = charset_normalizer.from_bytes(sample, cp_isolation=_CODE_PAGES).best()
    encoding = guess.encoding if guess else _CODE_PAGES[0]
    # A word or two are too few for it, and the shell's "Killed" is one word.
    if all(_CYRILLIC_WORD.fullmatch(each) for each in re.findall(rb"[a-z]*[\x80-\xff]+", sample)):
        encoding = "cp1251"
    return "\n".join(
        line.decode(encoding if line in foreign else "utf-8", "replace") for line in lines
    )
