"""Plays captures back to a client: over a socket in `server`, or inside the client's own process in `mock`."""
