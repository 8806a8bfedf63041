"""The training loop, noise schedules and samplers."""
