"""Says who reserved how much of each card, and how to change that."""
