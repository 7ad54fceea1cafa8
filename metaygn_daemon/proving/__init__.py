"""Running a project's checks on copies of its snapshots. `prover.py` tells which runs a proof takes."""
