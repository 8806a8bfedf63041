"""Tape measurements of a body."""
