"""Shell scripts: their syntax, what their programs do, and the two together as readings."""
