"""Test sets, metrics and scoring."""
