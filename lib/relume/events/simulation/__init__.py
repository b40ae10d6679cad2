"""The forward model: moving scenes, a sensor that watches them, and datasets made that way."""
