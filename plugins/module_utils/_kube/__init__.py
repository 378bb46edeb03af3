"""The Kubernetes API behind one small interface."""
