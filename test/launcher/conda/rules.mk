# `make test-conda` is optional: it needs micromamba, and downloads programs from conda-forge.
CONDA := $(abspath $(BUILD))/conda
conda_package.openmpi := openmpi>=5
conda_package.mpich := mpich>=5
conda_package.torch := pytorch-cpu
conda_package.apptainer := apptainer
PYTHON_VERSIONS := 3.9 3.10 3.11 3.12 3.13 3.14
$(foreach version,$(PYTHON_VERSIONS),$(eval conda_package.python$(version) := python=$(version)))

.PHONY: test-conda
test-conda: test-programs $(patsubst %,$(CONDA)/%/conda-meta/history,openmpi mpich torch apptainer \
	$(PYTHON_VERSIONS:%=python%))
	BUILD=$(BUILD) test/run launcher/conda

$(CONDA)/%/conda-meta/history:
	micromamba create -q -y -p $(CONDA)/$* -c conda-forge '$(conda_package.$*)'
