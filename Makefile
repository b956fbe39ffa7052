PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := runs/demo

.PHONY: install install-teach demo demo-train test lint benchmark peer reproduce bundled

install: $(VENV)/installed

# uv resolves and unpacks TensorFlow several times faster than pip.
$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[dev]"
	touch $@

install-teach: install
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[teach]"

demo: install
	@cat demo/story.txt
	$(BIN)/qanet ask --context_file=demo/story.txt --question="Where was Marit Oakhollow born?"

demo-train: install
	rm -rf $(DEMO)
	$(BIN)/python demo/make_sample.py $(DEMO)
	$(BIN)/qanet train --preset=fast --width=48 --crop_share=0 --batch_size=32 --max_steps=300 --eval_steps=100 \
		--vectors=none --train_file=$(DEMO)/train.json --dev_file=$(DEMO)/dev.json --out_dir=$(DEMO)/reader
	$(BIN)/qanet predict --model=$(DEMO)/reader --input=$(DEMO)/dev.json --output=$(DEMO)/predictions.json
	$(BIN)/qanet evaluate --data=$(DEMO)/dev.json --predictions=$(DEMO)/predictions.json
	@cat demo/story.txt
	$(BIN)/qanet ask --model=$(DEMO)/reader --context_file=demo/story.txt --question="Where was Marit Oakhollow born?"

test: install
	$(BIN)/python -m pytest -q

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: install
	$(BIN)/python benchmarks/benchmark.py $(FLAGS)

peer: install
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[peer]"
	$(BIN)/python benchmarks/peer.py $(FLAGS)

reproduce: install
	$(BIN)/python -m experiments.reproduce $(FLAGS)

bundled: install
	$(BIN)/python -m recipe.build $(FLAGS)
