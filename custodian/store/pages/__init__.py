"""The queries behind the Markdown pages."""
