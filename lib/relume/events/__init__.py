"""The event camera: its physics, a simulator, and one module for each method of recovery."""
