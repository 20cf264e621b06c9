"""What compiled code stands on: the decorators, vector lanes and random numbers."""
