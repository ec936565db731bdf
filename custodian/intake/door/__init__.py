"""The door, which skips submissions that have no lasting content."""
