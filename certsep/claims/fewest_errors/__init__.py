"""The fewest rows of two classes that any plane gets wrong, as a proved interval."""
