#!/usr/bin/env bash
# Installs the committed code in the two ways that users do, outside the checkout, and runs each binary on a matrix.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$scratch/target} HEXMATRIX_DATA_DIR=$scratch/data

printf 'id,lat,lon\nCasino,43.7392,7.4277\nStation,43.7384,7.4197\n' >points.csv
answers() {
    [ "$("$1" matrix points.csv | grep -c ',ok$')" = 4 ]
    echo "$1 answers"
}

git clone -q "$checkout" clone
cargo install --locked --git "file://$scratch/clone" --root from-git hexmatrix
answers from-git/bin/hexmatrix

(cd clone && cargo package --workspace --locked --no-verify --target-dir "$scratch/packed")
rm -rf clone
mkdir unpacked
patches=()
for crate in packed/package/*.crate; do
    tar -xzf "$crate" -C unpacked
    folder=$(basename "$crate" .crate)
    # Until they are published, the packages must find each other here.
    [ "${folder%-*}" = hexmatrix ] || patches+=(--config "patch.crates-io.${folder%-*}.path='$scratch/unpacked/$folder'")
done
(cd unpacked/hexmatrix-[0-9]* && cargo build --release "${patches[@]}")
answers "$CARGO_TARGET_DIR/release/hexmatrix"
