---
# A kubeadm cluster after its first day. Each file of tests also passes alone, on the cluster as it was built.
scenario:
  test_sequence: [create, converge, verify, destroy]
