"""The ends of a route: how each holds a source, takes an output, and is read back."""
