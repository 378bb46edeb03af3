---
# One server and two agents on the k3s stand-in, through ansible-runner. The tests run the jobs.
scenario:
  test_sequence: [create, verify, destroy]
