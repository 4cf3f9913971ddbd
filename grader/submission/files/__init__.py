"""Bytes and paths: archives, clutter, and modules on disk."""
