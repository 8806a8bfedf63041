"""Models that draw new codes."""
