"""`make bench`: what a run costs, against the least that Ansible can do. docs/performance.md has the method."""
