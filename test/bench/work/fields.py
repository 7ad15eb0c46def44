"""Parallel HDF5: each step computes, and then all ranks write their rows of one field."""
import sys

import h5py
import numpy
from mpi4py import MPI

ROWS = 256

world = MPI.COMM_WORLD
field = numpy.random.default_rng(world.rank).random((ROWS, 1024))
with h5py.File("fields.h5", "w", driver="mpio", comm=world) as file:
    for step in range(int(sys.argv[1])):
        for _ in range(20):
            field = numpy.sin(field) + 0.5
        dataset = file.create_dataset(f"step{step}", (world.size * ROWS, 1024), "f8")
        with dataset.collective:
            dataset[world.rank * ROWS : (world.rank + 1) * ROWS] = field
