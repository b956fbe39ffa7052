"""The run folder: how a trained model is stored."""
