"""The scheduled jobs: which there are, when each is due, and how one is run."""
