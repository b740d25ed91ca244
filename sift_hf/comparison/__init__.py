"""Does the graph help? Train several systems over several seeds, and compare them."""
