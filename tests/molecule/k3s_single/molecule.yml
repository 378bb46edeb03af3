---
# One host, on the stand-in or, with SLIPWAY_TEST_K3S naming its program, on the real k3s. The assertions are the same.
scenario:
  test_sequence: [create, verify, destroy]
