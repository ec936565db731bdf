"""Reading text, with no knowledge of memory. This file imports nothing, so that hooks start at once."""
