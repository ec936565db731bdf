"""Answers that are compiled from many records, for questions that no single record answers."""
