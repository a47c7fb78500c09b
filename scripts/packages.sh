# shellcheck shell=bash
# What ./dev needs from the system, and how it gets it.

ruff_version=0.16.9
# Programs that drive Slurm's commands, which the tests run against Drover's.
slurm_clients=(submitit==1.5.4 dask-jobqueue==0.9.0 distributed==2026.8.0)
# From conda-forge, since the distributions lack them. TensorBoard needs the older setuptools.
apptainer=(apptainer==1.4.5)
workspace_tools=(jupyterlab==4.6.4 tensorboard==2.20.0 code-server==4.114.0 'setuptools<81')
s3_server=(seaweedfs==4.18)
model_server=('llama.cpp=9222=cpu*')
mcp_python=(mcp==1.28.1)
# RHEL 8's C library, against which the tarball's binary is linked.
sysroot=("sysroot_linux-$(uname -m | sed 's/^x86_//')==2.28")
openapi_validator=(openapi-spec-validator==0.8.4)
nvml_header=(cuda-nvml-dev==13.2.51)
kubernetes=(kubernetes-server==1.34.3 kubernetes-client==1.34.3 etcd==3.4.16 coredns==1.8.4)

say() { printf '==> %s\n' "$*" >&2; }

has() { command -v "$1" >/dev/null; }

# Prints the likes of debian-12.
system_name() (
  # shellcheck source=/dev/null
  [[ ! -r /etc/os-release ]] || source /etc/os-release
  echo "${ID:-unknown}-${VERSION_ID:-}"
)

# packages_for SYSTEM PURPOSE
packages_for() {
  case $2 in
    build)
      [[ -n ${CXX:-} ]] || echo clang-19
      echo cmake ninja-build mold python3
      if [[ $1 == debian-12 ]]; then
        echo libboost1.81-dev libboost-json1.81-dev libboost-container1.81-dev
      else
        echo libboost-dev libboost-json-dev libboost-container-dev
      fi
      echo libexpected-dev libcli11-dev libfmt-dev libyaml-dev libsqlite3-dev libsodium-dev
      echo libarchive-dev libacl1-dev nettle-dev liblzma-dev libzstd-dev liblz4-dev libbz2-dev
      echo zlib1g-dev libcsv-dev libabsl-dev libssl-dev libqrcodegen-dev libpmix-dev tzdata
      echo libutf8proc-dev
      packages_for "$1" node
      ;;
    unit) echo libgtest-dev libgmock-dev ;;
    end_to_end)
      echo python3-pytest python3-pytest-xdist python3-cryptography gcc libc6-dev bindfs mount
      echo util-linux iproute2 openssl git curl openssh-client libwrap0 rsync python3-websocket
      # Left to itself bindfs brings the older fuse, which conflicts with podman's helpers.
      is_installed fuse || echo fuse3
      [[ $1 != debian-13 ]] || echo libwtmpdb0
      echo openmpi-bin libopenmpi-dev lmod
      echo python3-jsonschema python3-yaml
      echo zsh fish man-db groff-base
      echo python3-numpy python3-decorator liblbfgsb0 libblas3 liblapack3 libgfortran5
      [[ $1 == ubuntu-24.04 ]] || echo python3-torch
      ;;
    slurm)
      echo slurmctld slurmd slurmdbd slurm-client munge mariadb-server iproute2 hostname
      has micromamba || echo python3-venv ca-certificates
      ;;
    node)
      # Node.js from elsewhere brings its own npm, and conflicts with the distribution's.
      has node || echo nodejs
      has npm || echo npm ca-certificates
      ;;
    browser)
      # Ubuntu's is a snap, which needs a system service and cannot read the tests' files.
      [[ $1 == ubuntu-24.04 || -n ${CHROMIUM:-} ]] || echo chromium
      echo fonts-dejavu-core
      ;;
    containers)
      # Docker's own containerd.io brings a runc, and conflicts with the distribution's.
      has runc || echo runc
      echo podman catatonit uidmap slirp4netns fuse-overlayfs squashfs-tools apache2-utils unzip
      ;;
    kubernetes) echo containernetworking-plugins iptables ;;
    guest) echo qemu-system-x86 ;;
    package) echo binutils dpkg-dev ;;
    clean_root) echo debootstrap ;;
    lint)
      echo clang-format-19 clang-tidy-19 clang-tools-19 libclang-rt-19-dev shellcheck mypy
      has ruff || has micromamba || echo python3-venv ca-certificates
      ;;
    bench) echo python3 gcc libc6-dev wrk ;;
    slurm_bench) echo libslurm-dev python3-pytest util-linux ;;
  esac
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

apt_as_root() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" "$@"
}

apt_install() {
  if ((EUID != 0)) && ! has sudo; then
    say "Packages are missing and there is no sudo. Have root run:"
    echo "apt-get update && apt-get install $*" >&2
    return 1
  fi
  say "Installing with apt-get: $*"
  apt_as_root update || say "Some package lists could not be updated; trying with the others"
  local displaced
  displaced=$(apt-get --simulate install --no-install-recommends "$@" |
    sed -n 's/^Remv \([^ ]*\).*/\1/p' | xargs)
  if [[ -n $displaced && -n ${remove_nothing:-} && ${CI:-} != true ]]; then
    say "They would take the place of $displaced, so they are left out and their tests skipped."
    return
  fi
  [[ -z $displaced ]] || say "They take the place of: $displaced"
  apt_as_root install --yes --no-install-recommends "$@"
}

# need PURPOSE...: installs what is missing, or on another system lists what is needed.
need() {
  local system purpose package wanted=() missing=()
  system=$(system_name)
  for purpose; do
    for package in $(packages_for "$system" "$purpose"); do
      wanted+=("$package")
    done
  done
  case $system in
    debian-12 | debian-13 | ubuntu-24.04) ;;
    *)
      say "./dev installs packages only on Debian 12 and 13 and Ubuntu 24.04."
      say "It goes on as if you had your system's equivalents of these (GCC 13 will do for Clang):"
      echo "${wanted[*]}" | fold --spaces --width=96 | sed 's/^/    /' >&2
      return
      ;;
  esac
  for package in "${wanted[@]}"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# download PACKAGE DIRECTORY
download() {
  # As root, apt downloads under an account of its own.
  ((EUID != 0)) || chown _apt "$2"
  (cd "$2" && apt-get -q download "$1")
}

# unpack_whole PACKAGE DIRECTORY: saves the files of a package, without installing the package.
unpack_whole() (
  local scratch
  scratch=$(mktemp --directory)
  trap 'rm -rf "$scratch"' EXIT
  say "Unpacking $1 into $2"
  download "$1" "$scratch" || return
  mkdir -p "$2.new" && dpkg-deb --extract "$scratch"/*.deb "$2.new" && mv "$2.new" "$2"
)

# unpack PACKAGE PATTERN FILE: saves one file of a package, without installing the package.
unpack() (
  local scratch
  scratch=$(mktemp --directory)
  trap 'rm -rf "$scratch"' EXIT
  say "Unpacking $3 from $1"
  download "$1" "$scratch" || return
  dpkg-deb --fsys-tarfile "$scratch"/*.deb |
    tar --extract --to-stdout --wildcards "$2" >"$scratch/file" || return
  install -D "$scratch/file" "$3.new" && mv "$3.new" "$3"
)

# unpack_guest KERNEL_METAPACKAGE
unpack_guest() {
  local kernel
  if [[ ! -f build/guest/vmlinuz ]]; then
    kernel=$(LC_ALL=C apt-cache depends "$1" | awk '/Depends: linux-image-[0-9]/ { print $2 }')
    unpack "${kernel:-$1}" './boot/vmlinuz-*' build/guest/vmlinuz || return
  fi
  [[ -f build/guest/busybox ]] || unpack busybox-static '*/bin/busybox' build/guest/busybox
}

# Gets QEMU, and puts the kernel and BusyBox of the tests' guest in build/guest. Those two are not
# installed, since either would change how this machine boots.
need_guest() {
  [[ $(uname -m) == x86_64 ]] || return 0
  need guest
  local kernel
  case $(system_name) in
    debian-12 | debian-13) kernel=linux-image-cloud-amd64 ;;
    ubuntu-24.04) kernel=linux-image-virtual ;;
    *)
      say "The guest also needs a kernel and a static BusyBox: build/guest/vmlinuz and busybox."
      return
      ;;
  esac
  unpack_guest "$kernel" && return
  say "The package lists may be out of date; updating them"
  apt_as_root update
  unpack_guest "$kernel"
}

# unpack_whole_once PACKAGE DIRECTORY
unpack_whole_once() {
  [[ ! -d $2 ]] || return 0
  case $(system_name) in
    debian-12 | debian-13 | ubuntu-24.04) ;;
    *) return 0 ;;
  esac
  unpack_whole "$@" && return
  say "The package lists may be out of date; updating them"
  apt_as_root update
  unpack_whole "$@"
}

# Puts OpenSSH's server in build/sshd. Installed, it would open this machine's port 22.
need_sshd() { unpack_whole_once openssh-server build/sshd; }

# Puts SciPy in build/scipy. Installed on Debian 12, it would bring an older Boost in place of ours.
need_scipy() { unpack_whole_once python3-scipy build/scipy; }

# unpack_once PACKAGE PATTERN FILE
unpack_once() {
  [[ ! -f $3 ]] || return 0
  unpack "$@" && return
  say "The package lists may be out of date; updating them"
  apt_as_root update
  unpack "$@"
}

# Puts nginx at build/nginx. Installed, it would open this machine's port 80.
need_nginx() { has nginx || unpack_once nginx '*/sbin/nginx' build/nginx; }

# Puts task-spooler at build/tsp.
need_task_spooler() { has tsp || unpack_once task-spooler '*/bin/tsp' build/tsp; }

# Gets podman, and puts a registry and the images' BusyBox in build/containers. Installed, the
# registry would open this machine's port 5000.
need_containers() {
  remove_nothing=1 need containers
  case $(system_name) in
    debian-12 | debian-13 | ubuntu-24.04)
      unpack_once docker-registry '*/bin/docker-registry' build/containers/docker-registry
      unpack_once busybox-static '*/bin/busybox' build/containers/busybox
      ;;
    *) say "The tests of containers also need build/containers/docker-registry and busybox." ;;
  esac
}

# need_from_conda_forge DIRECTORY PACKAGE...
need_from_conda_forge() {
  local prefix=$PWD/$1
  [[ $(cat "$prefix/installed" 2>/dev/null) != "${*:2}" ]] || return 0
  if ! has micromamba; then
    if [[ ${CI:-} == true ]]; then
      say "The tests need $1, and so micromamba. Install it first."
      return 1
    fi
    say "There is no micromamba, so the tests that need $1 will be skipped."
    return
  fi
  rm -rf "$prefix"
  # Root's tests run these programs as other accounts too, which may not reach this checkout.
  if ((EUID == 0)) && ! setpriv --reuid=65534 --regid=65534 --clear-groups test -x "$PWD"; then
    prefix=$(mktemp --directory)
    chmod 755 "$prefix"
    prefix+=/programs
    mkdir -p build && ln -s "$prefix" "$1"
  fi
  say "Installing ${*:2} into $1"
  conda_environment "$prefix" "${@:2}"
  echo "${*:2}" >"$prefix/installed"
}

need_conda_programs() {
  need_from_conda_forge build/apptainer "${apptainer[@]}"
  need_from_conda_forge build/workspace-tools "${workspace_tools[@]}"
  need_from_conda_forge build/s3 "${s3_server[@]}"
  need_from_conda_forge build/nvml "${nvml_header[@]}"
  need_from_conda_forge build/llama "${model_server[@]}"
  need_from_conda_forge build/mcp-python "${mcp_python[@]}"
  need_from_conda_forge build/openapi-validator "${openapi_validator[@]}"
}

# Puts Prometheus and promtool in build/prometheus. Installed, it would open this machine's port 9090.
need_prometheus() {
  local promtool=promtool
  case $(system_name) in
    debian-12) promtool=prometheus ;;
    debian-13 | ubuntu-24.04) apt-cache show promtool &>/dev/null || promtool=prometheus ;;
    *)
      say "The tests of metrics also need build/prometheus/prometheus and promtool."
      return
      ;;
  esac
  unpack_once prometheus '*/bin/prometheus' build/prometheus/prometheus
  unpack_once "$promtool" '*/bin/promtool' build/prometheus/promtool
}

# Besides what need_containers gets. Installed, containerd would start a service, and would take the
# place of Docker's own.
need_kubernetes() {
  remove_nothing=1 need kubernetes
  unpack_whole_once containerd build/containerd
  need_from_conda_forge build/kubernetes "${kubernetes[@]}"
}

# Puts glibc 2.28 in build/sysroot, if there is a micromamba.
need_sysroot() {
  ! has micromamba || need_from_conda_forge build/sysroot "${sysroot[@]}"
}

# Puts the least of this distribution, and systemd, in build/clean-root. It comes from the mirror
# that apt uses. Only root can make it, or test in it.
need_clean_root() {
  [[ ! -d build/clean-root ]] && ((EUID == 0)) || return 0
  case $(system_name) in
    debian-12 | debian-13 | ubuntu-24.04) need clean_root ;;
    *) return 0 ;;
  esac
  local release mirror draft=build/clean-root.new
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  mirror=$(mirror_of "$release")
  [[ -n $mirror ]] || { apt_as_root update && mirror=$(mirror_of "$release"); }
  say "Making a clean $release in build/clean-root"
  rm -rf "$draft"
  mkdir -p build
  unshare --mount debootstrap --variant=minbase --include=systemd "$release" "$draft" "$mirror" |
    sed -n '/^[EW]:/p' >&2
  rm -rf "$draft"/var/cache/apt/archives/*.deb "$draft"/var/lib/apt/lists/*_*
  mv "$draft" build/clean-root
}

# mirror_of RELEASE
mirror_of() {
  # shellcheck disable=SC2016 # The field is apt's.
  apt-get indextargets --format '$(REPO_URI)' "Release: $1" 'Component: main' | sed -n 1p
}

# conda_environment PREFIX PACKAGE...
conda_environment() {
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
    "${@:2}" >&2
}

# python_environment PYTHON PREFIX PACKAGE==VERSION...
python_environment() {
  say "Installing ${*:3} into $2"
  if has micromamba; then
    conda_environment "${@:2}"
  else
    "$1" -m venv --clear "$2" >&2 && "$2/bin/pip" install --quiet "${@:3}" >&2
  fi
}

# need_slurm_clients PYTHON
need_slurm_clients() {
  local prefix=$PWD/build/slurm-clients
  [[ $(cat "$prefix/installed" 2>/dev/null) != "${slurm_clients[*]}" ]] || return 0
  rm -rf "$prefix"
  python_environment "$1" "$prefix" "${slurm_clients[@]}"
  echo "${slurm_clients[*]}" >"$prefix/installed"
}

# Puts the console's libraries and tools in web/node_modules, as its lock file has them.
need_console_packages() {
  cmp --quiet web/package-lock.json web/node_modules/.installed && return
  if ! has npm; then
    say "The console is built with Node.js 18.18 or later, and npm. Install them first."
    return 1
  fi
  say "Installing the console's packages into web/node_modules"
  (cd web && npm ci --ignore-scripts --no-audit --no-fund --include=dev --loglevel=error) || return
  cp web/package-lock.json web/node_modules/.installed
}

need_chromium() {
  need browser
  [[ -n ${CHROMIUM:-} ]] || has chromium || has chromium-browser || has google-chrome ||
    say "The console's tests need Chromium or Google Chrome, on PATH or named by CHROMIUM."
}

# need_from_npm DIRECTORY SOURCE: installs what the lock file in SOURCE has.
need_from_npm() {
  cmp --quiet "$2/package-lock.json" "$1/installed" && return
  say "Installing the packages of $2 into $1"
  mkdir -p "$1"
  cp "$2/package.json" "$2/package-lock.json" "$1"
  (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund) || return
  cp "$2/package-lock.json" "$1/installed"
}

# Puts the OpenID provider that the tests sign in at into build/oidc-provider.
need_oidc_provider() { need_from_npm build/oidc-provider tests/oidc; }

# Puts MCP's official TypeScript clients in build/mcp-clients.
need_mcp_clients() { need_from_npm build/mcp-clients tests/mcp_clients; }

# find_ruff PYTHON: prints the path of ruff, which these systems do not package.
find_ruff() {
  command -v ruff && return
  local prefix=$PWD/build/ruff-$ruff_version
  [[ -x $prefix/bin/ruff ]] || python_environment "$1" "$prefix" "ruff==$ruff_version" || return
  echo "$prefix/bin/ruff"
}
