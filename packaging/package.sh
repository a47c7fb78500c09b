#!/usr/bin/env bash
# usage: package.sh deb|tarball BUILD_DIRECTORY
# Packs a finished build, and prints the package's path. `./dev package` builds first.
set -euo pipefail
umask 022

here=$(dirname "$(readlink -f "$0")")
build=$(readlink -f "$2")
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT

python=/usr/bin/python3
[[ -x $python ]] || python=python3

# lay_out PREFIX TARGET: installs under $scratch/root, with that target's binary as drover.
lay_out() {
  local prefix=$scratch/root$1
  DESTDIR=$scratch/root cmake --install "$build" --prefix "$1" >/dev/null
  strip -o "$prefix/bin/drover" "$build/$2"
  "$python" "$here/licences.py" "$build" "$2" >"$prefix/share/doc/drover/copyright"
}

deb() {
  local root=$scratch/root architecture libraries size
  lay_out /usr drover
  gzip -9 --no-name "$root"/usr/share/man/man1/*
  # Debian's zsh reads site-functions only under /usr/local.
  mv "$root"/usr/share/zsh/{site-functions,vendor-completions}

  # dpkg-shlibdeps wants to be in a source package, and to look at a binary one.
  install -D --target-directory "$root/DEBIAN" "$here"/debian/{postinst,prerm,postrm}
  mkdir "$scratch/debian" && touch "$scratch/debian/control"
  libraries=$(cd "$scratch" && dpkg-shlibdeps -O "$root/usr/bin/drover")
  architecture=$(dpkg --print-architecture)
  size=$(du --summarize --apparent-size -k "$root" | cut -f1)
  sed -e "s/@version@/$version/" -e "s/@architecture@/$architecture/" -e "s/@size@/$size/" \
    -e "s/@libraries@/${libraries#*=}/" "$here/debian/control.in" >"$root/DEBIAN/control"
  (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

  package=$build/drover_${version}_$architecture.deb
  dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$package.new" >/dev/null
}

tarball() {
  local name
  name=drover-$version-linux-$(uname -m)
  lay_out /usr/local drover-portable
  mv "$scratch/root/usr/local" "$scratch/$name"

  package=$build/$name.tar.gz
  # With no entries for directories, unpacking over a prefix leaves their modes and owners alone.
  (cd "$scratch" && find "$name" ! -type d -print0 | sort -z |
    tar --create --gzip --owner=0 --group=0 --numeric-owner --null --files-from=-) >"$package.new"
}

case $1 in
  deb | tarball) "$1" ;;
  *) echo "package.sh: $1 is neither deb nor tarball" >&2 && exit 2 ;;
esac
mv "$package.new" "$package"
echo "$package"
