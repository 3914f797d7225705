# Recipes run in .venv, which `just install` makes.

export PATH := justfile_directory() / ".venv/bin:" + env("PATH")

_list:
    @just --list --unsorted

# Make .venv, with the pinned versions of all that development needs
install:
    python3 -m venv .venv
    .venv/bin/pip install -c constraints.txt -e ".[dev]"

# Run the tests
test *args:
    pytest -n 3 {{ args }}

# Run the tests on Python 3.11, with the lowest version of each dependency that pyproject.toml allows
lowest *args="-n 3":
    uv venv --clear --python 3.11 .venv-lowest
    uv pip install --python .venv-lowest --resolution lowest-direct -e ".[mlx,puppet,respx]" transformers  # Its newest would raise tokenizers.
    uv pip install --python .venv-lowest -e ".[test]"
    .venv-lowest/bin/pytest {{ args }}

# Run the tests on another Python, with the newest version of each dependency
newest python="3.13" *args="-n 3":
    uv venv --clear --python {{ python }} .venv-newest
    uv pip install --python .venv-newest -e ".[test]"
    .venv-newest/bin/pytest {{ args }}

# Run ruff on all code, and strict pyright on the source
lint:
    ruff check
    ruff format --check
    pyright

# Check against the real recordings and the fault cases in ../shared
shared *args:
    pytest -n 2 -m shared tests/shared {{ args }}

# Run the property tests on 1,000 unseeded examples each, and every case of those that otherwise take a share
deep:
    HYPOTHESIS_PROFILE=deep pytest -n 2 --timeout=0 tests/validator tests/gate/test_faults.py tests/gate/test_sound_servers.py

# Fuzz the SSE parser, the validator and the file readers
fuzz seconds="120":
    pip install -q atheris
    python scripts/fuzz.py -max_total_time={{ seconds }} -timeout=10

# Write docs/reference/rules.md from the catalogue
docs:
    wirelint rules --format markdown > docs/reference/rules.md

# Write constraints.txt from what .venv holds
pin:
    pip freeze --exclude-editable > constraints.txt

# Make a tool call and the turn after it with the real pi-ai, on the bundled backend (needs Node 22)
pi-ai:
    python -m tests.backend.pi_ai

# The same with the real Codex, on the puppet of gpt-oss or of the families named (needs Linux and micromamba)
codex *families:
    python -m tests.backend.codex {{ families }}

# Run the whole gate on the bundled backend, with the puppet of every family or of those named
backend *families:
    python -m tests.backend.gates {{ families }}

# Replay each rule's faults into real clients, and write specs/clients.yaml (measured with Node 26.10)
clients *args:
    python -m scripts.clients {{ args }}

# Run eight real agents through a job with faults, all or those named, and fail on harm or a missed rescue (needs Linux and micromamba)
agents *args:
    python -m scripts.agents {{ args }}

# Run the gate on real servers: `run`, `matrix`, `recall`, `like`, `prompts`, `rescue`, `fixes`, `translation`, or else with a trained model (see docs/measurements/servers.md)
[positional-arguments]
servers *args:
    python -m scripts.servers "$@"

# Run the gate on LiteLLM, nginx and wirelint's own proxy, all or those named (needs Linux, uv and nginx)
gateways *args:
    python -m scripts.servers gateways {{ args }}

# On the real vllm-mlx 0.4.0: report mode names the missing finish, and repair mode hands the SDK one stop
vllm-mlx *args:
    python -m scripts.servers vllm-mlx-0.4.0 {{ args }}

# Run one of benchmarks/: cost, offline, bounded, soak, inspector or backend
bench name *args:
    python benchmarks/{{ name }}.py {{ args }}
