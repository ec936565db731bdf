"""What runs on an agent's machine. Standard library only, since it ships in the one-file client."""
