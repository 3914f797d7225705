"""Runs real agents through a job, over faults that strike once, directly and through repair mode."""
