"""The bodies of requests and replies. Times are seconds from the first frame that a player shows."""
