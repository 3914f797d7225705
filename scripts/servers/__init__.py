"""Runs the gate on real servers, for docs/measurements/servers.md."""
