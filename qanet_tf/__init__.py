"""A small, fast question-answering reader."""
