---
# Each role alone in a user's playbook, on hosts with a firewall; then a small cluster through its whole life.
scenario:
  test_sequence: [create, prepare, converge, idempotence, verify, destroy]
