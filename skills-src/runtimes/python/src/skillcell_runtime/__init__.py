"""Makes CPython on WASI behave like the `python3` that skills were written for."""
