"""What runs on Ray workers: thin wrappers round the library."""
