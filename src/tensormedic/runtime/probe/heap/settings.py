"""The whole numbers that a census meets and that are named like a bound, such as `max_size`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .things import Edges

_BOUND_WORDS = ("max", "capacity", "size", "limit", "keep", "window")
_MAX_SETTINGS = 60


def bounds(named: "Edges") -> "dict[str, int]":
    """Returns the whole numbers that are named like a bound."""
    numbers = {
        label.rpartition(".")[2]: value.handle.then(int.__add__, 0).get()
        for label, value in named
        if value.anatomy.builtin is int and any(word in label.lower() for word in _BOUND_WORDS)
    }
    return {name: number for name, number in numbers.items() if number is not None}


class Settings:
    def __init__(self) -> None:
        self.values: "dict[str, int | None]" = {}  # None where one name has several values

    def note(self, named: "Edges") -> "dict[str, int]":
        """Keeps the bounds among these variables, and returns them."""
        found = bounds(named)
        for name, value in found.items():
            if len(self.values) < _MAX_SETTINGS or name in self.values:
                self.values[name] = value if self.values.get(name, value) == value else None
        return found
