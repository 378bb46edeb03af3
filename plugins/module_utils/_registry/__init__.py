"""An image registry, and the nodes' trust in it."""
