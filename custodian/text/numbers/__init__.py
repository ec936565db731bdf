"""Numbers and amounts in any spelling."""
