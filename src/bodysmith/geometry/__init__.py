"""Meshes that share a connectivity, and rigid motions of them."""
