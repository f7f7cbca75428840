# A nightly gate. Copy this to .github/workflows/, nightly.sh to ci/ and nightly.yaml to configs/,
# and fill in the two steps marked below. The history lives on a branch of its own; make it once:
#
#   git switch --orphan perf-history && git commit --allow-empty -m "Start" && git push origin HEAD
#
# To accept a change, run the workflow by hand and give the build.
name: Nightly performance

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: A stored build whose costs are meant (empty to run the gate)
      where:
        description: Its series, if the verdict names one (as in test=city;platform=PS5)
      reason:
        description: Why

permissions:
  contents: write

concurrency: perf-history

jobs:
  gate:
    # Always the same quiet machine: runs on another processor start a history of their own.
    # These actions run on Node 24, which needs version 2.327.1 or later of the runner.
    runs-on: self-hosted
    defaults:
      run:
        shell: bash
    env:
      BUILD: ${{ github.run_number }}
      ACCEPT: ${{ inputs.accept }}
      WHERE: ${{ inputs.where }}
      REASON: ${{ inputs.reason }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/checkout@v7
        with:
          ref: perf-history
          path: perf-history
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"

      # Fill in: where your copy of framecost is, as a path or a git URL.
      - name: Install framecost
        run: pip install ./tools/framecost

      # Fill in: build the game, play the test a few times, and leave the files in captures/.
      - name: Record
        if: ${{ !inputs.accept }}
        run: ci/record.sh captures

      - name: Judge the build
        if: ${{ !inputs.accept }}
        run: bash ci/nightly.sh "$BUILD" captures

      - name: Accept a build
        if: ${{ inputs.accept }}
        run: |
          options=(--reason "$REASON")
          IFS=';' read -ra labels <<<"$WHERE"
          for label in "${labels[@]}"; do options+=(--where "$label"); done
          framecost accept perf-history "$ACCEPT" "${options[@]}"

      - name: Keep the history
        if: ${{ !cancelled() }}
        working-directory: perf-history
        run: |
          git add --all -- . ':!*.framecost.lock'
          if ! git diff --cached --quiet; then
            git -c user.name=nightly -c user.email=nightly@example.invalid commit -m "Run $BUILD"
            git push
          fi

      - name: Show the verdict
        if: ${{ !cancelled() && hashFiles('reports/nightly/compare.md') != '' }}
        run: cat reports/nightly/compare.md >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && !inputs.accept }}
        with:
          name: performance
          path: reports/nightly
