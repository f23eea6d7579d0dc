"""The code behind the functions of `tensormedic/__init__.py`."""
