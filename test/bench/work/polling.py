"""Makes the given number of cheap MPI calls."""
import sys

from mpi4py import MPI


def poll(count: int) -> None:
    for _ in range(count):
        MPI.COMM_WORLD.Iprobe()


poll(int(sys.argv[1]))
