"""The controller's side of the ocp_upi role: its variables, and its programs."""
