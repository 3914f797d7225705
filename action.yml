name: wirelint
description: Test an OpenAI-compatible LLM server for conformance to the protocol.
branding: {icon: check-circle, color: green}

inputs:
  url:
    description: Where the server listens.
    required: true
  launch:
    description: A shell command that starts the server. It is stopped afterwards.
  like:
    description: >-
      A model whose tokenizer and template a puppet is to have: a Hugging Face id, a folder or a GGUF file.
      The puppet is written first, and `launch` finds its folder in $PUPPET.
  family:
    description: The same for the puppet of a family, such as qwen3. With `like`, the format of that model.
  scripts:
    description: A file of your own scripts, for the puppet and the gate.
  model:
    description: The model to ask for. The default is the first in /v1/models.
  baseline:
    description: A file of known failures, which do not fail the job.
  args:
    description: More arguments for `wirelint test`, one on each line.
  reports:
    description: The folder for report.json, junit.xml and exchanges.jsonl.
    default: wirelint-reports
  python-version:
    description: The Python for wirelint. The job's own Python is left as it is.
    default: "3.11"

outputs:
  result:
    description: pass, fail or incomplete.
    value: ${{ steps.test.outputs.result }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install wirelint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        NEEDS_PUPPET: ${{ inputs.like }}${{ inputs.family }}
      run: |
        # In a container job the tool cache has another path than this Python was built for, so it misses its library.
        if ! "$PYTHON" -c '' 2>/dev/null; then
          export LD_LIBRARY_PATH=${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
          echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        fi
        "$PYTHON" -m venv "$RUNNER_TEMP/wirelint"
        "$RUNNER_TEMP/wirelint/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" \
          "$GITHUB_ACTION_PATH${NEEDS_PUPPET:+[puppet]}"

    - id: test
      name: Test the server
      shell: bash
      env:
        LIBRARIES: ${{ steps.install.outputs.libraries }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_LAUNCH: ${{ inputs.launch }}
        INPUT_LIKE: ${{ inputs.like }}
        INPUT_FAMILY: ${{ inputs.family }}
        INPUT_SCRIPTS: ${{ inputs.scripts }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORTS: ${{ inputs.reports }}
      run: |
        if [ -n "$LIBRARIES" ]; then
          # The server may run on a Python of its own, which must not load this one's library.
          INPUT_LAUNCH=${INPUT_LAUNCH:+"export LD_LIBRARY_PATH=$(printf %q "${LD_LIBRARY_PATH-}"); $INPUT_LAUNCH"}
          export LD_LIBRARY_PATH=$LIBRARIES
        fi
        mkdir -p -- "$INPUT_REPORTS"
        set -- "$INPUT_URL" --record "$INPUT_REPORTS/exchanges.jsonl" \
          --format json --output "$INPUT_REPORTS/report.json" \
          --format junit --output "$INPUT_REPORTS/junit.xml" \
          --format markdown --output "$GITHUB_STEP_SUMMARY" \
          --format text --output - \
          ${INPUT_LAUNCH:+"--launch=$INPUT_LAUNCH"} \
          ${INPUT_SCRIPTS:+"--scripts=$INPUT_SCRIPTS"} \
          ${INPUT_MODEL:+"--model=$INPUT_MODEL"} \
          ${INPUT_BASELINE:+"--baseline=$INPUT_BASELINE"}
        while read -r argument; do
          set -- "$@" ${argument:+"$argument"}
        done <<< "$INPUT_ARGS"

        # The report quotes the server, whose words must not be read as workflow commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        status=0
        wirelint=$RUNNER_TEMP/wirelint/bin/wirelint
        if [ -n "$INPUT_LIKE$INPUT_FAMILY" ] && [ -z "$INPUT_LAUNCH" ]; then
          echo "error: a puppet needs 'launch', a command that starts the server on the folder \$PUPPET"
          status=2
        elif [ -n "$INPUT_LIKE$INPUT_FAMILY" ]; then
          PUPPET=$(mktemp -d "$RUNNER_TEMP/puppet.XXXXXX")/puppet
          export PUPPET
          set -- "$@" "--puppet=$PUPPET"
          "$wirelint" puppet ${INPUT_LIKE:+"--like=$INPUT_LIKE"} ${INPUT_SCRIPTS:+"--scripts=$INPUT_SCRIPTS"} \
            -- ${INPUT_FAMILY:+"$INPUT_FAMILY"} "$PUPPET" 2>&1 || status=2
        fi
        if [ "$status" = 0 ]; then
          "$wirelint" test "$@" 2>&1 || status=$?
        fi
        echo "::$resume::"

        case $status in 0) result=pass ;; 1) result=fail ;; *) result=incomplete ;; esac
        echo "result=$result" >> "$GITHUB_OUTPUT"
        exit "$status"
