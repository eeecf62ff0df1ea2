name: Release
on:
  push: {tags: ["v*"]}
  workflow_dispatch:
permissions: {contents: read}
jobs:
  build:
    strategy:
      matrix:
        include:
          # An older Ubuntu, so that the program runs with an older glibc.
          - {os: ubuntu-22.04, name: linux-x86_64}
          - {os: ubuntu-22.04-arm, name: linux-aarch64}
          - {os: macos-15, name: macos-aarch64}
          - {os: macos-15-intel, name: macos-x86_64}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --locked --release
      - run: target/release/kreplay verify recordings/rollout/watch.jsonl.zst
      - run: cp target/release/kreplay . && tar -czf kreplay-${{ matrix.name }}.tar.gz kreplay README.md LICENSE
      - uses: actions/upload-artifact@v4
        with: {name: "${{ matrix.name }}", path: "kreplay-*.tar.gz"}
  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes kreplay-*.tar.gz
        env: {GH_TOKEN: "${{ github.token }}"}
