"""Times, and the periods that a question names."""
