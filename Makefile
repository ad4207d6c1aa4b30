PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test benchmarks

demo: .venv/base
	rm -rf demo && mkdir demo
	$(BIN)/earwitness compare --known examples/interview.m4a --questioned examples/stranger.opus
	$(BIN)/python examples/device_demo.py demo/devices
	$(BIN)/earwitness device train demo/devices/phones --out demo/phones.model
	$(BIN)/earwitness device identify demo/devices/questioned --model demo/phones.model --report demo/devices.html
	$(BIN)/earwitness device scan demo/devices/joined.wav --report demo/scan.html
	$(BIN)/python examples/trace_demo.py demo/forgery
	$(BIN)/earwitness trace demo/forgery/leak.wav --mains demo/forgery/mains.csv --report demo/trace.html
	$(BIN)/earwitness compare --known examples/interview.m4a --questioned examples/call.opus \
		--report demo/case.html --case DEMO --notes "Synthetic voices: no person speaks in these clips."
	@echo "Open demo/case.html, demo/devices.html, demo/scan.html and demo/trace.html in a browser."

test: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile

benchmarks: .venv/test
	$(BIN)/pip install --quiet --editable '.[benchmarks]'
	$(BIN)/python benchmarks/run.py

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/test: .venv/base
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@
