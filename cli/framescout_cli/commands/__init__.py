"""The commands. Each imports at its top only what the client needs, so that it starts quickly."""
