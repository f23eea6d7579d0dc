"""What the rules read out of pasted text."""
