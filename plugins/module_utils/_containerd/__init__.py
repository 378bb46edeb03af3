"""containerd and runc."""
