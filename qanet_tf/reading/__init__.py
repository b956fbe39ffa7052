"""The Reader, span search, ensembles and the run folder."""
