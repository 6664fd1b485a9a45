"""IEEE 1609.2 certificates: issuing them, and deciding which to trust."""
