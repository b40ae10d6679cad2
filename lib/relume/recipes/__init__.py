"""Each network's examples, loss and plan. `catalogue` lists them."""
