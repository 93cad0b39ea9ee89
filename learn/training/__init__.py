"""Training a run: starting or resuming it, the loop and the optimizers."""
