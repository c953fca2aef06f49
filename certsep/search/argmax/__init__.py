"""What the plan needs for the system of an argmax layer, whose intercepts are many."""
