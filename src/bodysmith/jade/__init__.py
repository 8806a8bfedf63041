"""JADE: a joint-aware autoencoder, a cascade of two diffusions over its latents, and editing."""
