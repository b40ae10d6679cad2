"""What only the notebooks need. It takes the `notebooks` extra."""
