"""Read a config, check it, and fill in what follows from the data and the machine."""
