"""The one search that serves every interface."""
