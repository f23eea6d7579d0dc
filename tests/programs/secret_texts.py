"""Leaks on lines that are full of made-up secrets, none of which a pattern would know."""

import sys
import time

cache = {"zebra key": []}
libraries = {"it's zebra": list}


def fetch(*args, **kwargs):
    return b"x" * 100000


print("login zebra-on-stderr", file=sys.stderr)
plain, deadline = [], time.time() + 7
while time.time() < deadline:
    note = """a long text
    zebra in its middle, with a " and a # too
    """
    cache["zebra key"].append(fetch("/srv/zebra/data", pwd="zebra\\"))  # zebra's comment
    plain.append(fetch(rb"zebra", f"{note!r:>{9}} zebra {libraries.get('zebra')}", auth=("a", "b")))
    time.sleep(0.03)
