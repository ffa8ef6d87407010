name: kfork

on:
  pull_request:
  # A run by hand reports the old findings too.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          # The merge base and the series are read from history.
          fetch-depth: 0
          persist-credentials: false
      # Only generators, and copies from a module, need Go.
      - uses: actions/setup-go@v6
        if: hashFiles('go.mod') != ''
        with:
          go-version-file: go.mod
      # Name the repository that holds kfork, and a commit of it.
      - uses: OWNER/kfork@COMMIT
        with:
          new-since: ${{ github.base_ref && format('origin/{0}', github.base_ref) || '' }}
