"""The only code that changes a session's state, which `model/session.py` describes.

Each module owns one part of it, and takes what it needs as arguments. Everyone else only reads.
"""
