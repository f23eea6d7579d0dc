"""The GPU's side of a recording: who reserved what, what grew, and why an allocation failed."""
