"""The reference-calibrated shape verifier."""
