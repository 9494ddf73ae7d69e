"""What the networks are told of nodes, candidates and the map."""
