"""Checks the systolic array against SCALE-Sim and against Gemmini's RTL."""
