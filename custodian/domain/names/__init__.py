"""From what records say to names that are believed, with their types and relations. No I/O."""
