"""Signed trajectories: records, proofs, verification and training formats. See docs/trajectory-format.md."""
