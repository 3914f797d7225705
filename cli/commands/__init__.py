"""A module for each command. Nothing is imported here, so that a command loads only what it needs."""
