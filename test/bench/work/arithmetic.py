"""NumPy arithmetic whose temporaries make the heap grow and shrink."""
import numpy

values = numpy.ones(40_000)
for _ in range(6000):
    ((values * 2 + 1) * (values - 3) + numpy.zeros(40_000)).sum()
