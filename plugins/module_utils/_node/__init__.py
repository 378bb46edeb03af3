"""Kernel settings, packages, swap and the firewall of a node."""
