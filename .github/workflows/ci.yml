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

env:
  # Warnings are errors, and each new Rust has new ones. This is Cargo.toml's `rust-version`.
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  build:
    # The archive runs on systems whose C library is at least as new as this one's, 2.39.
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cache/bleuprint
            ~/.cargo/registry
          key: build-${{ env.RUSTUP_TOOLCHAIN }}-${{ hashFiles('Cargo.lock', 'Cargo.toml', '*/Cargo.toml', 'scripts/setup.sh') }}
          restore-keys: build-${{ env.RUSTUP_TOOLCHAIN }}-
      # The tests forbid downloads, and would build these tools from source.
      - run: bash -c 'source scripts/setup.sh && need_trunk'
      - run: .ci/run
      - run: .ci/run webkit webgpu wheel mpi
      - if: github.event_name == 'push'
        run: |
          export CARGO_TARGET_DIR=~/.cache/bleuprint/target
          BLEUPRINT_WASM_TARGET_DIR=~/.cache/bleuprint/target-wasm scripts/build-archive
      - if: github.event_name == 'push'
        uses: actions/upload-artifact@v7
        with:
          name: archive
          path: target/bleuprint-*.tar.gz
      - if: github.ref == 'refs/heads/main'
        uses: actions/upload-pages-artifact@v5
        with:
          path: dist

  platforms:
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-2025, macos-26, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      # Test files must keep their line endings on Windows.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/cache@v5
        with:
          path: |
            target
            ~/.cargo/registry
          key: ${{ matrix.runner }}-${{ env.RUSTUP_TOOLCHAIN }}-${{ hashFiles('Cargo.lock', '*/Cargo.toml', 'Cargo.toml') }}
          restore-keys: ${{ matrix.runner }}-${{ env.RUSTUP_TOOLCHAIN }}-
      - run: cargo check --locked --all-targets
      # The operations have kernels for each processor, and their assembly is checked only by a build.
      - run: cargo test --locked -p metrics -p text -p ops -p shared -p train --lib

  page:
    if: github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-24.04
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [build, platforms]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: archive
      - run: gh release create "$GITHUB_REF_NAME" bleuprint-*.tar.gz --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
