"""Examples as windows, and windows as batches."""
