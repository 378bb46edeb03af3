"""A strict stand-in for k3s, on real etcd and a real kube-apiserver. It runs no pods.

It imports nothing of the collection, and the k3s_single scenario holds it to the same contract as the real program.
"""
