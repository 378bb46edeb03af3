---
# Three servers and two agents, on the k3s stand-in. The tests build the cluster, since they measure that run too.
scenario:
  test_sequence: [create, verify, destroy]
