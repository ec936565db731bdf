"""Judging the parts of records: reading their statements, and letting later ones overtake earlier ones."""
