"""Queries that serve one feature each."""
