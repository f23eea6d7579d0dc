"""Keeps the user's text from acting on the terminal."""


def printable(text: str) -> str:
    """Spells out control characters, so that a file name or a dict key cannot send escapes."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1]
        for character in text.expandtabs(4)
    )
