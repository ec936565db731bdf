"""Automatic capture on the agent's side: from a host's transcript to submissions."""
