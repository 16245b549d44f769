# Tests every change. On main it then builds the archive and publishes the page, and a tag that
# starts with v gets a release. Pages must be set to deploy from GitHub Actions.
name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    # The archive runs on systems whose C library is at least as new as this one's.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/bleuprint
            ~/.cargo/registry
          key: ${{ runner.os }}-${{ hashFiles('Cargo.lock', 'Cargo.toml') }}
          restore-keys: ${{ runner.os }}-
      - run: .ci/run
      - run: .ci/run webgpu
      - if: github.event_name == 'push'
        run: CARGO_TARGET_DIR=~/.cache/bleuprint/target scripts/build-archive
      - if: github.event_name == 'push'
        uses: actions/upload-artifact@v4
        with:
          name: archive
          path: target/bleuprint-*.tar.gz
      - if: github.ref == 'refs/heads/main'
        uses: actions/upload-pages-artifact@v3
        with:
          path: dist

  page:
    if: github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: archive
      - run: gh release create "$GITHUB_REF_NAME" bleuprint-*.tar.gz --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
