"""The scripts that `doctor` runs in the user's interpreter."""
