"""Running under systemd: its units and its notify protocol."""
