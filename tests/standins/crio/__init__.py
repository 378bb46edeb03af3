"""A strict stand-in for CRI-O and crictl. It answers as 1.34 does, with the faults that make a switch dangerous."""
