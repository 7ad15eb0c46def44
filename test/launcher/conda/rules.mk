# `make test-conda` is optional: it needs micromamba, and downloads two MPIs from conda-forge.
CONDA := $(abspath $(BUILD))/conda
conda_package.openmpi := openmpi>=5
conda_package.mpich := mpich>=4.3

.PHONY: test-conda
test-conda: all $(CONDA)/openmpi/bin/mpiexec $(CONDA)/mpich/bin/mpiexec
	LANLTRACE_TEST_BUILD=$(abspath $(BUILD)) bats --print-output-on-failure test/launcher/conda

$(CONDA)/%/bin/mpiexec:
	micromamba create -q -y -p $(CONDA)/$* -c conda-forge '$(conda_package.$*)'
