"""The same question for shuffled labels: the public function and its result."""
