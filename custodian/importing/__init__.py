"""Bringing in what people already have: read it, plan the import, and run it."""
