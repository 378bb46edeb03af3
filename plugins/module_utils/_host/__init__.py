"""What any program needs of a Linux host: files, systemd, waits, and the one converge."""
