name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    name: Tests and lint, pinned
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: actions/setup-python@v7
        with: {python-version: "3.11"}
      # .ci/run installs these only as root. The runner has Chrome.
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq libopenblas0-pthread nginx-light
      - run: .ci/run

  versions:
    name: Tests, ${{ matrix.recipe }} versions, Python ${{ matrix.python }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.11", recipe: lowest}
          - {os: ubuntu-latest, python: "3.x", recipe: newest}
          - {os: macos-latest, python: "3.13", recipe: newest}
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq libopenblas0-pthread
      - run: pip install -c constraints.txt rust-just uv
      - if: matrix.recipe == 'lowest'
        run: just lowest
      - if: matrix.recipe == 'newest'
        run: just newest "$(command -v python)"

  image:
    name: The proxy's image
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - run: docker build --tag wirelint .
      - run: docker run --detach --publish 127.0.0.1:8485:8485 --env WIRELINT_UPSTREAM=http://127.0.0.1:8000 wirelint
      - run: curl --fail --retry 20 --retry-delay 1 --retry-all-errors http://127.0.0.1:8485/health
