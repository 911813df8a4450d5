#!/bin/sh
# Installs a release of Skillcell for this user, once its archive has matched its checksum.
#
#   SKILLCELL_RELEASE  the URL of the folder that has the release's files
#   SKILLCELL_VERSION  that release's version
#   PREFIX             where bin/, lib/ and share/ go; ~/.local by default
#
# The release workflow writes the first two into the copy that it publishes.
set -eu

fail() {
    echo "error: $1" >&2
    exit 1
}

target() {
    case "$(uname -s) $(uname -m)" in
        "Linux x86_64") echo x86_64-unknown-linux-gnu ;;
        "Linux aarch64") echo aarch64-unknown-linux-gnu ;;
        "Darwin arm64") echo aarch64-apple-darwin ;;
        *) fail "there is no release for $(uname -s) on $(uname -m); build it from source, or on Windows use WSL" ;;
    esac
}

# All is in functions, so that a download which is cut short runs nothing.
main() {
    release=${SKILLCELL_RELEASE:-}
    version=${SKILLCELL_VERSION:-}
    prefix=${PREFIX:-$HOME/.local}
    if [ -z "$release" ] || [ -z "$version" ]; then
        fail "set SKILLCELL_RELEASE and SKILLCELL_VERSION, or use the copy of this script that is in a release"
    fi
    name=skillcell-$version-$(target)

    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 130' INT TERM
    for file in "$name.tar.gz.sha256" "$name.tar.gz"; do
        curl --fail --location --progress-bar --proto-redir =https --output "$scratch/$file" "$release/$file" ||
            fail "$release/$file cannot be fetched"
    done
    found=$( (sha256sum || shasum -a 256) <"$scratch/$name.tar.gz" 2>/dev/null) || fail "this needs sha256sum or shasum"
    [ "${found%% *}" = "$(cut -d ' ' -f 1 "$scratch/$name.tar.gz.sha256")" ] ||
        fail "$name.tar.gz does not match its checksum, so nothing was installed"
    tar -xzf "$scratch/$name.tar.gz" -C "$scratch"
    "$scratch/$name/bin/skillcell" --version >/dev/null || fail "this release does not run here, so nothing was installed"

    # Each file is replaced by a rename, since a running server has the old ones mapped.
    umask 022
    (cd "$scratch/$name" && find lib bin share -type f) >"$scratch/files"
    while read -r file; do
        mkdir -p "$prefix/${file%/*}"
        cp "$scratch/$name/$file" "$prefix/$file.new"
        mv -f "$prefix/$file.new" "$prefix/$file"
    done <"$scratch/files"
    for old in "$prefix"/lib/skillcell/runtimes/*; do
        [ -e "$scratch/$name/${old#"$prefix"/}" ] || rm -f "$old"
    done
    echo "installed Skillcell $version as $prefix/bin/skillcell"
    case ":$PATH:" in
        *":$prefix/bin:"*) ;;
        *) echo "to run it by name, add $prefix/bin to your PATH" ;;
    esac
}

main
