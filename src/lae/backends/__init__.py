"""What runs the steps. A step is NumPy code, and a back end is an array type that it accepts."""
