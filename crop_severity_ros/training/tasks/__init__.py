"""Training tasks: the batches and the loss of each network family."""
