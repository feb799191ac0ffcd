# shellcheck shell=bash disable=SC2034
# What each task needs, from Debian or Ubuntu and from conda-forge.

apt_build=(ca-certificates cmake g++ ninja-build pkg-config libabsl-dev libarchive-dev libboost-dev
  libcereal-dev libcli11-dev libcurl4-openssl-dev libeigen3-dev libfmt-dev
  libicu-dev liblbfgs-dev libncurses-dev libsimdjson-dev libssl-dev libxgboost-dev nlohmann-json3-dev tzdata
  zlib1g-dev)
apt_test=(curl default-jre-headless doxygen git make libgmock-dev libgtest-dev librapidcheck-dev openssl prometheus python3
  python3-dev python3-venv time victoria-metrics)
# Ubuntu has Chromium only as a snap, so the tests that need a browser skip there.
if grep -qsx ID=debian /etc/os-release; then apt_test+=(chromium); fi
apt_lint=(clang-format-19 clang-tidy-19 shellcheck)

conda_build=(cmake cxx-compiler ninja pkg-config cereal cli11 eigen fmt icu libabseil
  libarchive libboost-headers libcurl liblbfgs 'libxgboost=*=cpu*' ncurses nlohmann_json openssl simdjson
  tzdata zlib)
conda_test=(curl doxygen git make gmock gtest kubernetes-helm 'openjdk=17' prometheus python rapidcheck)
conda_lint=('clang-format=19' 'clang-tools=19' shellcheck)

# The packages are built against the C library of RHEL 8. GCC 13 suits both CUDA 12 and CUDA 13, and
# the other build of libarchive links a library that is under the GPL.
oldest_glibc=2.28
conda_sysroot=sysroot_linux-$(uname -m | sed s/x86_64/64/)=$oldest_glibc
conda_package=("$conda_sysroot" 'gxx=13' 'libarchive=*=lgpl*' patchelf 'python=3.12')
# What such a system has, for scripts/check-packages. These runtimes are a release older than RHEL 8's.
conda_oldest=("$conda_sysroot" 'libstdcxx-ng=7' 'libgcc-ng=7')
conda_oldest_python=('python=3.10' pip)
