"""Names in a text, their types and their relations."""
