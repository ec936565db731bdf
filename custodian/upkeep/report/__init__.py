"""The weekly report, and the templates that it shares with the web pages."""
