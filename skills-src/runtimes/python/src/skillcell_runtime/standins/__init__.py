"""Each module here is loaded under the name of a standard one that CPython on WASI lacks."""
