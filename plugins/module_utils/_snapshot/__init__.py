"""Snapshots: the archive, where a server keeps them, and what every restore does on a host."""
