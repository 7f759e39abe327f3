"""What the gateway and both services have in common as HTTP apps."""
