name: kfork

on:
  pull_request:
  push:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The series is read from history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Only generators, and copies from a module, need Go.
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: pip install "$KFORK_SOURCE"
        env:
          KFORK_SOURCE: ${{ vars.KFORK_SOURCE }}
      # In a fork, add `--base "origin/$GITHUB_BASE_REF"` on pull requests to check only their commits' tags.
      - run: kfork check --format github
