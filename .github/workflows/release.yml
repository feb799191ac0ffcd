# A tag such as v0.2.0 makes a draft release, by the same scripts as a local build.
name: release
on:
  push:
    tags: ["v*"]

jobs:
  packages:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm] # Arm is for the GH200 and the GB200.
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # pip clones the checkout, which must therefore be whole.
      - name: The tag is the project's version
        run: grep -qF "project(wattbridge VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - name: Install micromamba, and nvcc for wattbridge-stress
        uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: cuda
          create-args: cuda-nvcc-impl=12 cuda-cudart-static libcublas-dev # CUDA 13 lacks Volta.
          init-shell: none
      - run: |
          CUDACXX="$MAMBA_ROOT_PREFIX/envs/cuda/bin/nvcc" scripts/package
          test -x build-release/wattbridge-stress
          scripts/check-packages
      - uses: actions/upload-artifact@v4
        with: {name: "packages-${{ runner.arch }}", path: dist/}

  image:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: scripts/image
      - uses: actions/upload-artifact@v4
        with: {name: "image-${{ runner.arch }}", path: dist/}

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
