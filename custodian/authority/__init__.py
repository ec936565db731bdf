"""Whether an agent may do something, by the rules that the owner has approved."""
