"""Checks that more than one dialect needs."""
