"""From the judge's scores for a pair to what may be done about it."""
