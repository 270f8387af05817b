# shellcheck shell=bash
# The set-up that the other scripts share. Sourcing it moves to the root of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian. Install the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Puts conda-forge's glibc 2.28, for both hosts, and its C++ runtime into build/glibc-2.28.
install_old_glibc() {
  [[ -d build/glibc-2.28/conda-meta ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "glibc 2.28 is not in Debian 12: install micromamba, so that this script can get it." >&2
    return 1
  fi
  echo "Installing glibc 2.28 into build/glibc-2.28"
  micromamba create --quiet --yes --prefix "$PWD/build/glibc-2.28" --channel conda-forge \
    sysroot_linux-64=2.28 sysroot_linux-aarch64=2.28 libgcc libstdcxx
}

# Installs what only the tests of the whole suite need.
install_for_tests() {
  install_packages liblld-22-dev libopenmpi-dev openmpi-bin qemu-user python3-pip
  install_old_glibc || echo "The tests that need it are left out." >&2
}

# Installs what the build and most tests need, and configures build/.
configure_gpuopt() {
  install_packages clang-22 lld-22 llvm-22-dev llvm-22-tools libmlir-22-dev mlir-22-tools \
    libclang-22-dev libclang-cpp22-dev libisl-dev libgmp-dev liblua5.4-dev rocm-device-libs \
    libamdhip64-dev libmimalloc-dev libomp-22-dev pkg-config cmake ninja-build ccache gcc libc6-dev \
    make python3 python3-numpy mypy gfortran g++ dpkg-dev file man-db strace zsh fish \
    libc6-dev-arm64-cross libstdc++-12-dev-arm64-cross
  [[ -f build/build.ninja ]] || cmake -S . -B build -G Ninja
}

build_gpuopt() {
  configure_gpuopt
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}
