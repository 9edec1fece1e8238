"""The few small helpers that every room shares."""
