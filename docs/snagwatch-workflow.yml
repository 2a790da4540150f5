# Copy this to .github/workflows/snagwatch.yml. running.md, beside it in snagwatch's manual, lists what it needs.
name: snagwatch

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:
  issue_comment:
    types: [created]

permissions: {}

jobs:
  # A comment only starts a run. That run reads the comment from the forge, and checks its author.
  wake:
    if: >-
      github.event_name == 'issue_comment' &&
      startsWith(github.event.comment.body, '/snagwatch ') &&
      contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.comment.author_association)
    runs-on: ubuntu-24.04
    timeout-minutes: 2
    permissions:
      actions: write
    steps:
      - name: Start a run
        env:
          GH_TOKEN: ${{ github.token }}
        # Without --ref, gh asks for the default branch, which this token may not read in a private repository.
        run: gh workflow run snagwatch.yml --repo "$GITHUB_REPOSITORY" --ref "$GITHUB_REF_NAME"

  scan:
    if: github.event_name != 'issue_comment'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    # Two runs at once would start from the same state, and one's work would be lost.
    concurrency:
      group: snagwatch
      cancel-in-progress: false
    steps:
      - name: Check out the config
        uses: actions/checkout@v5
        with:
          sparse-checkout: .github
          persist-credentials: false

      - name: Check out snagwatch
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.SNAGWATCH_REPOSITORY }}
          ref: ${{ vars.SNAGWATCH_COMMIT }}
          path: snagwatch-source
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version-file: snagwatch-source/go.mod
          cache-dependency-path: snagwatch-source/go.sum

      - name: Install snagwatch
        run: go -C snagwatch-source install ./cmd/snagwatch

      # Only the fix lane needs this. Ubuntu 24.04 denies user namespaces to programs with no AppArmor profile.
      - name: Allow the sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Restore the state
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/state/*.db*
          key: snagwatch-state-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: snagwatch-state-

      # Replace this with your own way. A log must have the same path in every run.
      - name: Download the logs
        env:
          LOG_URL: ${{ secrets.LOG_URL }}
        run: curl --fail --silent --show-error --location --remote-time --create-dirs --output "$RUNNER_TEMP/logs/app.log" "$LOG_URL"

      # This also takes in approvals. It fails the run only for news, so one fault does not fail every run.
      - name: Scan
        id: scan
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          # A user's token: the job's own cannot keep the approval issue.
          GITHUB_TOKEN: ${{ secrets.SNAGWATCH_FORGE_TOKEN }}
        run: >-
          snagwatch scan --config .github/snagwatch.toml --state "$RUNNER_TEMP/state"
          --all --fail-on warning --new-only --format markdown "$RUNNER_TEMP/logs" >>"$GITHUB_STEP_SUMMARY"

      - name: Save the state
        if: always() && steps.scan.outcome != 'skipped'
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/state/*.db*
          key: snagwatch-state-${{ github.run_id }}-${{ github.run_attempt }}
