"""A sender's side of the inbox, the local sockets and HTTP. This file imports nothing, so that hooks start at once."""
