"""Whether one argmax layer gets every class right, and with what margin."""
