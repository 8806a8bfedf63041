"""The blinded rating study."""
