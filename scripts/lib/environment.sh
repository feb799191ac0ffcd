# shellcheck shell=bash
# Installs what is missing: with apt where we may, and otherwise into a conda-forge environment in
# .env/. WATTBRIDGE_PACKAGES=apt|conda chooses, and =none leaves the machine alone.
# Source this from the top of the checkout.

source scripts/lib/packages.sh

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2 && exit 1; }

# packages MANAGER TASK...: prints the packages of those tasks, one a line.
packages() {
  local task list
  for task in "${@:2}"; do
    list="$1_${task}[@]"
    printf '%s\n' "${!list}"
  done
}

missing_apt_packages() {
  local package
  for package in $(packages apt "$@"); do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      echo "$package"
  done
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

may_use_root() {
  ((EUID == 0)) || sudo -n true 2>/dev/null ||
    { [[ -t 0 ]] && id -nG | grep -qwE 'sudo|admin' && sudo -v; }
}

install_with_apt() {
  local missing
  mapfile -t missing < <(missing_apt_packages "$@")
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# next_steps TASK...: what to do on a machine with neither root nor conda.
next_steps() {
  cat <<EOF
some dependencies are missing, and installing them needs root or conda.

  Without root, install micromamba into your home folder, and run this command again:
    bash <(curl -L https://micro.mamba.pm/install.sh) && exec bash
EOF
  # Only conda-forge has what the packages are made with.
  type -P apt-get >/dev/null && [[ $* != *package* && $* != oldest* ]] || return 0
  cat <<EOF

  Or ask an administrator to run:
    apt-get install --no-install-recommends $(missing_apt_packages "$@" | xargs)
EOF
}

# conda_environment PREFIX TASK...: makes sure of the packages of those tasks there.
conda_environment() {
  local prefix=$1 conda wanted action=create
  mapfile -t wanted < <(packages conda "${@:2}")
  printf '%s\n' "${wanted[@]}" | grep -qvxFf <(cat "$prefix/requested" 2>/dev/null) || return 0
  conda=$(type -P micromamba mamba conda | head -n 1) || true
  [[ $conda ]] || die "$(next_steps "${@:2}")"
  say "Installing the dependencies from conda-forge into $prefix"
  [[ -d $prefix/conda-meta ]] && action=install
  "$conda" "$action" --yes --quiet --prefix "$prefix" --override-channels -c conda-forge \
    "${wanted[@]}" >&2
  printf '%s\n' "${wanted[@]}" >>"$prefix/requested"
}

# install_with_conda PREFIX TASK...: the same, and enters that environment.
install_with_conda() {
  local prefix=$1 script
  conda_environment "$@"
  export CONDA_PREFIX=$prefix CMAKE_PREFIX_PATH=$prefix PATH=$prefix/bin:$PATH
  set +u # The compilers' activation scripts read unset variables.
  for script in "$prefix"/etc/conda/activate.d/*.sh; do
    # shellcheck disable=SC1090
    [[ -f $script ]] && source "$script"
  done
  set -u
}

package_manager() {
  if [[ ${WATTBRIDGE_PACKAGES:-} ]]; then
    echo "$WATTBRIDGE_PACKAGES"
  elif [[ -d .env/conda-meta ]] || ! type -P apt-get >/dev/null; then
    echo conda
  elif [[ -z $(missing_apt_packages "$@") ]] || may_use_root; then
    echo apt
  else
    echo conda
  fi
}

# need TASK...: makes sure of the packages for build, test or lint.
need() {
  case $(package_manager "$@") in
    apt) install_with_apt "$@" ;;
    conda) install_with_conda "$PWD/.env" "$@" ;;
    none) ;;
    *) die "WATTBRIDGE_PACKAGES must be apt, conda or none" ;;
  esac
}

# Makes sure of the Python tools, in .venv/, and puts them on the PATH.
need_python() {
  [[ ${WATTBRIDGE_PACKAGES:-} == none ]] && return
  if ! cmp -s scripts/requirements.txt .venv/requirements.txt; then
    say "Installing the Python tools into .venv/"
    python3 -m venv .venv
    .venv/bin/pip install --quiet --disable-pip-version-check -r scripts/requirements.txt >&2
    cp scripts/requirements.txt .venv/requirements.txt
  fi
  export PATH=$PWD/.venv/bin:$PATH
}

# Debian names LLVM's tools by version, and conda-forge does not.
versioned() { type -P "$1-19" || echo "$1"; }
