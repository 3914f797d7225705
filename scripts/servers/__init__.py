"""Runs the gate on real servers, for docs/servers.md."""
