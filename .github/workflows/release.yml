# A tag such as v0.2.0 makes a draft release, by the same scripts as a local build.
name: release
on:
  push:
    tags: ["v*"]

jobs:
  packages:
    runs-on: ubuntu-latest
    # The oldest system that has every dependency, so that the packages run on the most machines.
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates curl git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # pip clones the checkout, which must therefore be whole.
      - name: The tag is the project's version
        run: grep -qF "project(wattbridge VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - name: Install nvcc, for wattbridge-stress
        uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: cuda
          create-args: cuda-nvcc-impl=12 cuda-cudart-static libcublas-dev # CUDA 13 lacks Volta.
          init-shell: none
      - run: |
          git config --global --add safe.directory '*'
          export CUDACXX="$MAMBA_ROOT_PREFIX/envs/cuda/bin/nvcc"
          scripts/package
          test -x build-release/wattbridge-stress
          scripts/check-packages
      - uses: actions/upload-artifact@v4
        with: {name: packages, path: dist/}

  image:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: scripts/image
      - uses: actions/upload-artifact@v4
        with: {name: image, path: dist/}

  release:
    needs: [packages, image]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {path: dist, merge-multiple: true}
      - run: |
          (cd dist && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
