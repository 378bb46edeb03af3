---
# No containers. AWS and the cluster live as long as the tests do, so the tests run the playbooks.
scenario:
  test_sequence: [create, verify, destroy]
