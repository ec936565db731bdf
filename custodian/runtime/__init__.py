"""What the threads of one process share."""
