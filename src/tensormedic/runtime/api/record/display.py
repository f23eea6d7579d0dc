"""Shows a report inline in a notebook, and elsewhere on stderr."""

import contextlib
import html
import sys

from tensormedic.runtime.probe import notebook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The frame keeps the page's styles from the notebook. An untrusted notebook shows only the text.
_INLINE = (
    '<iframe sandbox="allow-scripts" title="tensormedic report" srcdoc="%s" '
    'style="width:100%%;height:%dpx;border:0;resize:vertical"></iframe>'
    "<details><summary>as text</summary><pre>%s</pre></details>"
)
_HEIGHT, _HEIGHT_WITH_FINDINGS = 470, 760


def bundle(answer: "dict[str, Any]") -> "dict[str, str]":
    forms = {"text/plain": answer["text"]}
    if "html" in answer:
        is_plain = all(each["severity"] == "normal" for each in answer["report"]["findings"])
        height = _HEIGHT if is_plain else _HEIGHT_WITH_FINDINGS
        page, text = html.escape(answer["html"]), html.escape(answer["text"])
        forms["text/html"] = _INLINE % (page, height, text)
    return forms


def show(answer: "dict[str, Any]") -> None:
    shell = notebook.shell()
    if shell:
        shell.display_pub.publish(bundle(answer))
    else:
        write(answer["text"])


def write(text: str) -> None:
    # A notebook paints stderr as an error.
    stream = sys.stdout if notebook.shell() else sys.stderr
    with contextlib.suppress(OSError, ValueError, AttributeError):  # closed, or missing
        stream.write(text)
        stream.flush()
