"""The schedule, the loss, checkpoints and the training loop."""
