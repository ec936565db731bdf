"""Connecting agent hosts: which of their files are edited, and how that is tested and undone."""
