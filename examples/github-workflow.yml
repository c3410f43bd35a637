# Copy this to .github/workflows/falter.yml. It annotates the functions that a pull request changes.
name: Falter

on:
  pull_request:
  push:
    branches: [main] # your default branch

permissions:
  contents: read

concurrency:
  group: falter-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # About 10 GB of disk and 4.5 GB of memory. HuggingFaceTB/SmolLM2-1.7B-Instruct needs less.
  MODEL: HuggingFaceTB/SmolLM3-3B

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      # Only a cache of the default branch serves every pull request, so a push there saves the
      # model, once, and pull requests only restore it.
      - name: Restore the model
        id: model
        uses: actions/cache/restore@v5
        with:
          path: ~/.cache/huggingface/hub
          key: falter-model-${{ env.MODEL }}
          lookup-only: ${{ github.event_name == 'push' }}

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      # Falter is not on PyPI. Set the repository variable FALTER_SOURCE to your copy of it, as in
      # git+https://HOST/OWNER/falter@COMMIT.
      - name: Install Falter
        if: github.event_name == 'pull_request' || steps.model.outputs.cache-hit != 'true'
        env:
          FALTER_SOURCE: ${{ vars.FALTER_SOURCE }}
        run: |
          pip install torch --index-url https://download.pytorch.org/whl/cpu
          pip install "falter @ ${FALTER_SOURCE:?Set this repository variable}"

      - name: Download the model
        if: github.event_name == 'push' && steps.model.outputs.cache-hit != 'true'
        run: |
          echo 'def one(): return 1' > one.py
          falter check one.py --model "$MODEL" --fail-on never

      - name: Save the model
        if: github.event_name == 'push' && steps.model.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: ~/.cache/huggingface/hub
          key: ${{ steps.model.outputs.cache-primary-key }}

      - uses: actions/checkout@v5
        if: github.event_name == 'pull_request'
        with:
          fetch-depth: 0 # --diff needs the commit that the branch started from
          persist-credentials: false

      - name: Restore this pull request's results
        id: results
        if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v5
        with:
          path: ~/.cache/falter/checks
          key: falter-checks-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: falter-checks-

      - name: Check
        if: github.event_name == 'pull_request'
        timeout-minutes: 60
        env:
          BASE: ${{ github.base_ref }}
        run: falter check --diff "origin/$BASE" --model "$MODEL" --format github

      # Also after findings or a timeout, so that the next run goes on where this one stopped.
      - name: Save the results
        if: always() && steps.results.outcome == 'success'
        uses: actions/cache/save@v5
        with:
          path: ~/.cache/falter/checks
          key: ${{ steps.results.outputs.cache-primary-key }}
