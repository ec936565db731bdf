"""Markdown pages that are compiled from records."""
