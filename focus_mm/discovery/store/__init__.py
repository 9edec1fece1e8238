"""A result on disk: a database that changes atomically and can be undone, and its views."""
