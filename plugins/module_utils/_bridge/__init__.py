"""A pod network with no image: a bridge on each node, and routes between them."""
