#!/bin/sh
# usage: install.sh FOLDER
# Installs the packages of package.json into FOLDER, and fills an npm cache there
# from which "npx -y" runs the servers among them with no network.
set -eu
node -e 'process.exit(+(parseInt(process.versions.node) < 22))' || {
	echo "the end-to-end tests need Node.js 22 or later" >&2
	exit 1
}
mkdir -p "$1"
cp "$(dirname "$0")/package.json" "$1"
cd "$1"
npm install --no-audit --no-fund --ignore-scripts
# These two only put the program for this system in place.
(cd node_modules/@anthropic-ai/claude-code && node install.cjs)
(cd node_modules/opencode-ai && node postinstall.mjs)

cache=$PWD/cache
servers=$(node -p 'Object.entries(require("./package.json").dependencies).map(d => d.join("@")).filter(d => /server-|context7/.test(d)).join(" ")')
npm config get registry >registry
cd / # or npx would be content with the copies above
for server in $servers; do
	npx -y --cache "$cache" --ignore-scripts --package "$server" -- node -e ''
done
