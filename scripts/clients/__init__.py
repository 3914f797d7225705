"""Measures what real clients do on each rule's faults. docs/clients.md has the method."""
