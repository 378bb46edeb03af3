"""k3s on one host."""
