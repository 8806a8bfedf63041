"""The open body, skinning, and fitting both to a user's meshes."""
