"""Runs real agents through a job, over a server's faults, directly and through repair and rescue mode."""
