"""The program that the daemon starts as the memory's worker."""

import sys

from metaygn_daemon.memory import worker
from metaygn_daemon.team.operations import TeamOperations

if __name__ == "__main__":
    worker.main(TeamOperations, *sys.argv[1:])
