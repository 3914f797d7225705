"""Measures what real clients do on each rule's faults. docs/measurements/clients.md has the method."""
