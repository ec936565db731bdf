"""Files on their way from the inbox to a receipt."""
