"""Users' files, or the synthetic sample set, as bodies."""
