---
# One cluster on the k3s stand-in, whose hosts are each laid out as another tool leaves them.
scenario:
  test_sequence: [create, verify, destroy]
