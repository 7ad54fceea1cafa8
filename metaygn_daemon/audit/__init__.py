"""Findings in a change, and claims in a message."""
