"""Ordinary pictures, files and downloads: nothing here knows about either camera."""
