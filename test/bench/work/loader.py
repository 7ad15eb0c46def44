"""usage: loader.py make|train DIRECTORY
A data loader: worker processes read small samples in a random order, and prepare batches."""
import multiprocessing
import pathlib
import random
import sys

import numpy

SAMPLES, BATCH, EPOCHS = 2000, 50, 3


def prepare(paths: list[pathlib.Path]) -> float:
    batch = numpy.stack([numpy.load(path) for path in paths]).astype(numpy.float32)
    return float(((batch[:, ::-1] - batch.mean()) / (batch.std() + 1)).sum())


directory = pathlib.Path(sys.argv[2])
samples = [directory / f"{number}.npy" for number in range(SAMPLES)]
if sys.argv[1] == "make":
    directory.mkdir()
    for sample in samples:
        numpy.save(sample, numpy.random.randint(0, 256, (128, 128, 3), numpy.uint8))
else:
    with multiprocessing.Pool(2) as workers:
        for epoch in range(EPOCHS):
            random.Random(epoch).shuffle(samples)
            workers.map(prepare, [samples[at : at + BATCH] for at in range(0, SAMPLES, BATCH)])
