"""The arms of the study, and the run that holds them."""
