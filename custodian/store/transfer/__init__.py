"""Tables on their way out of and into a database."""
