"""EM, F1 and AvNA, their breakdowns, and the report."""
