"""Stores of what was computed from images. Their content may be dropped at any time."""
