# shellcheck shell=bash
# Functions that install what is missing and skip the rest. Source this file.

cache=${URGO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/urgo}
[[ $cache == /* ]] || cache=$PWD/$cache

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# need PROGRAM... fails unless each is on the PATH.
need() {
	local program
	for program; do
		command -v "$program" >/dev/null || die "$program is needed and is not on the PATH"
	done
}

# debian_install PACKAGE... installs those that the machine lacks.
debian_install() {
	need dpkg-query apt-get
	local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	echo "installing ${missing[*]}" >&2
	((EUID == 0)) || apt=(sudo "${apt[@]}")
	"${apt[@]}" update >&2 || echo "apt-get update failed; trying the package lists at hand" >&2
	"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 || die "cannot install ${missing[*]}"
}

# conda_install NAME PACKAGE... makes $cache/NAME a prefix with those packages from conda-forge.
# The record of what was asked for is written last, so an interrupted installation starts again.
conda_install() (
	prefix=$cache/$1
	shift
	need flock
	mkdir -p "$cache" && exec 9>"$prefix.lock" && flock 9 || exit
	[[ $(cat "$prefix/.packages" 2>/dev/null) != "$*" ]] || exit 0
	need micromamba
	echo "installing $* into $prefix" >&2
	rm -rf "$prefix"
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 ||
		die "cannot install $*"
	echo "$*" >"$prefix/.packages"
)
