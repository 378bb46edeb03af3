"""Real programs and systemd containers for the tests, cut off from every network. See docs/lab.md."""
