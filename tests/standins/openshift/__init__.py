"""OpenShift for tests: an installer, and what its machines and operators would do to a real API server and to moto."""
