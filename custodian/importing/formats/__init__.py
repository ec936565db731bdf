"""Readers for what people already have, one format a file."""
