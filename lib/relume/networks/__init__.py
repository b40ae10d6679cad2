"""What the methods of both cameras stand on: layers, stored weights, and how a method is chosen."""
