name: kfork check
description: Run the checks that kfork.toml enables, and show their findings as annotations.

inputs:
  new-since:
    description: Leave out the findings that the merge base of this ref and HEAD has too. Check out with fetch-depth 0.
    default: ""
  checks:
    description: The checks to run, separated by white space. By default, all that are enabled.
    default: ""
  skip:
    description: The checks to leave out, separated by white space.
    default: ""
  base:
    description: Check the subject tags of the commits above this ref.
    default: ""
  sarif-file:
    description: Also write the findings to this file as SARIF. It is relative to working-directory.
    default: ""
  working-directory:
    description: A folder of the repository to check.
    default: .

runs:
  using: composite
  steps:
    # The job's own Python, which generators may need, stays as it is.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        update-environment: false
    - name: Install kfork
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv --clear "$RUNNER_TEMP/kfork"
        "$RUNNER_TEMP/kfork/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    - name: Run kfork check
      shell: bash
      env:
        INPUT_NEW_SINCE: ${{ inputs.new-since }}
        INPUT_CHECKS: ${{ inputs.checks }}
        INPUT_SKIP: ${{ inputs.skip }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: |
        text="$RUNNER_TEMP/kfork.txt"
        : >"$text"
        # The lists are split into words, which must not be taken for patterns.
        set -o noglob
        arguments=(--format=github "--report=text=$text" "--new-since=$INPUT_NEW_SINCE" "--base=$INPUT_BASE")
        if [[ -n $INPUT_SARIF_FILE ]]; then arguments+=("--report=sarif=$INPUT_SARIF_FILE"); fi
        for name in $INPUT_SKIP; do arguments+=("--skip=$name"); done
        arguments+=(--)
        for name in $INPUT_CHECKS; do arguments+=("$name"); done
        status=0
        "$RUNNER_TEMP/kfork/bin/kfork" -C "${INPUT_WORKING_DIRECTORY:-.}" check "${arguments[@]}" || status=$?
        # Indented, the text is a code block whatever it holds. A summary may not be larger than 1 MiB.
        tail -c 200000 "$text" | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
