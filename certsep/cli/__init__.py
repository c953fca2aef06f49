"""The ``certsep`` command."""
