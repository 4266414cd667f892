VENV ?= build/venv
CONFIGURE = cmake -S . -G Ninja --log-level=WARNING

.PHONY: all python

all:
	$(CONFIGURE) -B build
	cmake --build build

python:
	$(CONFIGURE) -B build -DHANNAN_TESTS=ON -DHANNAN_PYTHON=ON \
	    -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python
	cmake --build build
