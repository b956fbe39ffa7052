"""Text as a model meets it: tokens, their features and word vectors."""
