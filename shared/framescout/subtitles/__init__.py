"""Subtitles: from files as people have them to a tidy list of timed, plain lines."""
