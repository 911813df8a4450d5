"""A fixture that is run with `-m`."""
