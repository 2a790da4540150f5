name: snagwatch
description: Finds faults in a job's logs, writes the report to the job's summary, and fails the step if one is bad enough.

inputs:
  paths:
    description: The files, folders and globs to read, one to a line. With none, the config's sources are read.
    default: ""
  config:
    description: The config file.
    default: ""
  fail-on:
    description: The least severity that fails the step (info, warning or critical), or an empty string for none.
    default: warning
  state:
    description: A state folder that you keep between runs. Only news then fails the step.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/../../go.mod
        cache: false

    - name: Build snagwatch
      shell: bash
      run: go -C "$GITHUB_ACTION_PATH/../.." build -buildvcs=false -o "$RUNNER_TEMP/snagwatch-bin/" ./cmd/snagwatch

    # The inputs reach the script only as variables, so that no text of theirs can become a command.
    - name: Scan
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_STATE: ${{ inputs.state }}
      run: |
        args=(scan --all --format markdown --state "${INPUT_STATE:-$(mktemp -d "$RUNNER_TEMP/snagwatch-state.XXXXXX")}")
        [ -z "$INPUT_CONFIG" ] || args+=(--config "$INPUT_CONFIG")
        [ -z "$INPUT_FAIL_ON" ] || args+=(--fail-on "$INPUT_FAIL_ON" ${INPUT_STATE:+--new-only})
        args+=(--)
        while read -r path; do
          [ -z "$path" ] || args+=("$path")
        done <<<"${INPUT_PATHS//$'\r'/}"
        if [ "${args[*]: -1}" = -- ] && [ -z "$INPUT_CONFIG" ]; then
          echo "snagwatch: there is nothing to read; set the input paths or config" >&2
          exit 2
        fi
        "$RUNNER_TEMP/snagwatch-bin/snagwatch" "${args[@]}" >>"$GITHUB_STEP_SUMMARY"
