---
# Runs that are killed at seeded points, on the k3s stand-in. SLIPWAY_CRASH_SEEDS chooses others, as in 1-20 or 7,12.
scenario:
  test_sequence: [create, verify, destroy]
