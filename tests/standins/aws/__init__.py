"""AWS for tests: moto on loopback, with a CloudFormation that behaves as AWS documents it.

moto's own CloudFormation cannot build a network load balancer, ignores most of an instance's properties, and has no
rollback, replacement, resource events or termination protection. Ours builds every resource through moto's direct APIs.
"""
