"""MetalLB: its installation, and its pools, advertisements and peers."""
