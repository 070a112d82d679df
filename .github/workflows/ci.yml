name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:bookworm # whose compilers and runtimes the checks are written for
    timeout-minutes: 60
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install -y bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2 # for Intel's CPU runtime
        with:
          init-shell: none
      - run: .ci/run
