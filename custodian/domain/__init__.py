"""Submissions, records, decisions and the rules about them. Nothing here reads or writes a file."""
