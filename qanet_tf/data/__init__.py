"""Files → examples → tokens → windows → batches; word vectors; downloads."""
