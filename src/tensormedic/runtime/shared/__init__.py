"""What the probe and the command both use: the record format, meters and names."""
