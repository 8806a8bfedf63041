"""Ray Tune sweeps, as YAML."""
