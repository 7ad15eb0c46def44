# `make test-conda` is optional: it needs micromamba, and downloads programs from conda-forge.
CONDA := $(abspath $(BUILD))/conda
conda_package.openmpi := openmpi>=5
conda_package.mpich := mpich>=5
conda_package.torch := pytorch-cpu
conda_package.apptainer := apptainer

.PHONY: test-conda
test-conda: test-programs $(patsubst %,$(CONDA)/%/conda-meta/history,openmpi mpich torch apptainer)
	BUILD=$(BUILD) test/run launcher/conda

$(CONDA)/%/conda-meta/history:
	micromamba create -q -y -p $(CONDA)/$* -c conda-forge '$(conda_package.$*)'
