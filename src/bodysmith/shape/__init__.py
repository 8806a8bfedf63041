"""Elastic shape analysis: SRNF distances, modes, and PCA."""
