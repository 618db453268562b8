# Set-up shared by the scripts beside this file. Expects $root, the checkout.

venv=$root/.venv

fail() {
    echo "$*" >&2
    exit 1
}

# install_package NAME...: with the system's package manager, if that takes no password. Sets $how either way.
install_package() {
    as_root=""
    if command -v brew >/dev/null 2>&1; then
        how="brew install $*"
        $how >&2
        return
    elif command -v apt-get >/dev/null 2>&1; then
        manager="apt-get install -y --no-install-recommends"
    elif command -v dnf >/dev/null 2>&1; then
        manager="dnf install -y"
    elif command -v pacman >/dev/null 2>&1; then
        manager="pacman -S --noconfirm"
    elif command -v apk >/dev/null 2>&1; then
        manager="apk add"
    else
        how="install $* with your package manager"
        return 1
    fi
    how="sudo $manager $*"
    if [ "$(id -u)" != 0 ]; then
        sudo -n true 2>/dev/null || return 1
        as_root="sudo -n"
    fi
    echo "Installing $* ..." >&2
    case $manager in apt-get*) $as_root apt-get update -qq >&2 || true ;; esac
    $as_root env DEBIAN_FRONTEND=noninteractive $manager "$@" >&2
}

# need PROGRAM [PACKAGE]
need() {
    command -v "$1" >/dev/null 2>&1 && return
    install_package "${2:-$1}" && command -v "$1" >/dev/null 2>&1 && return
    fail "$1 is missing. To get it: $how"
}

make_venv() {
    for python in python3 python3.14 python3.13 python3.12 python3.11 ""; do
        [ -n "$python" ] || fail "Python 3.11 or newer is missing. Install it, then run this again."
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
    done
    "$python" -c 'import ensurepip' 2>/dev/null || install_package "$python-venv" ||
        fail "Python's venv module is missing. To get it: $how"
    "$python" -m venv --clear "$venv"
}

# python_packages LOCK: makes .venv hold this checkout and the packages that the lock file pins.
python_packages() {
    stamp=$venv/$1.installed
    wanted="$root $(cat "$root/requirements/$1" "$root/pyproject.toml" | cksum)"
    [ -x "$venv/bin/python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
    echo "Installing Python packages into $venv ..." >&2
    "$venv/bin/python" -m pip --version >/dev/null 2>&1 || make_venv
    log=$venv/install.log
    "$venv/bin/python" -m pip install --disable-pip-version-check -r "$root/requirements/$1" -e "$root" >"$log" 2>&1 ||
        fail "$(tail -n 15 "$log")
The install failed. Its whole output is in $log"
    echo "$wanted" >"$stamp"
}

# newer_node: puts a Node.js on the PATH that pi runs on.
newer_node() {
    new_enough='const [major, minor] = process.versions.node.split(".").map(Number)
        process.exit(major > 22 || (major === 22 && minor >= 19) ? 0 : 1)'
    node -e "$new_enough" && return
    if ! "$venv/node/bin/node" -e "$new_enough" 2>/dev/null; then
        command -v micromamba >/dev/null 2>&1 ||
            fail "The tests need Node.js 22.19 or newer, and this is $(node --version). Install it, or install micromamba, with which this script gets its own."
        echo "Installing Node.js into $venv/node ..." >&2
        rm -rf "$venv/node"
        micromamba create --quiet --yes --prefix "$venv/node" --override-channels --channel conda-forge 'nodejs>=22.19,<23' >&2 ||
            fail "Node.js could not be installed. Install 22.19 or newer yourself, then run this again."
    fi
    PATH=$venv/node/bin:$PATH
}

# server NAME: installs a server that the tests run on loopback into .venv/servers, unless there is one.
server() {
    [ -x "$venv/servers/bin/$1" ] && return
    command -v micromamba >/dev/null 2>&1 || {
        echo "The tests of $1 need micromamba, with which this script installs it." >&2
        return 1
    }
    echo "Installing $1 into $venv/servers ..." >&2
    if [ -d "$venv/servers/conda-meta" ]; then verb=install; else verb=create; fi
    micromamba "$verb" --quiet --yes --prefix "$venv/servers" --override-channels --channel conda-forge "$1" >&2
}
