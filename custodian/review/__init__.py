"""The owner's queue: choosing its items, acting on the answers, and learning from them."""
