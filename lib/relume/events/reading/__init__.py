"""One module a file format, and the intake that they all feed."""
