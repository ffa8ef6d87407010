- id: kfork-check
  name: kfork check
  description: Runs the checks that kfork.toml configures.
  entry: kfork check
  args: [--skip=generated, --skip=series]
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
