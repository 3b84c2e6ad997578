"""Fits targets to measurements of real engines."""
