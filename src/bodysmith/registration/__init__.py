"""Elastic registration: scans with no shared connectivity become bodies."""
