"""OpenShift on user-provisioned AWS infrastructure. This package runs on the controller, and may use its libraries."""
