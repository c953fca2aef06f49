"""Separability at every depth of a network: the public function and its result."""
