"""The reading model, which says what a statement is."""
