"""The soak run: writers and readers against a daemon that is killed again and again."""
