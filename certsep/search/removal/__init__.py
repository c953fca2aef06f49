"""The search for the fewest rows whose removal leaves two classes separable."""
