"""Readers of the forms that many tools share, for output that no tool's own reader knows."""
