#!/bin/sh
# usage: VERSION=... bundle.sh BIN APP
# Assembles the bundle APP, which must not exist, from the programs in BIN.
#   SIGN_IDENTITY   a Developer ID Application identity; without one it is signed ad hoc
#   NOTARY_PROFILE  a profile stored by "xcrun notarytool store-credentials"
set -eu
here=$(dirname "$0")
bin=$1 app=$2

fail() {
	echo "bundle.sh: $*" >&2
	exit 1
}

go version -m "$bin/mcpnap" | grep -q 'CGO_ENABLED=1' ||
	fail "$bin/mcpnap was built without cgo, so it has no menu bar icon; run: xcode-select --install"
[ -z "${NOTARY_PROFILE:-}" ] || [ -n "${SIGN_IDENTITY:-}" ] || fail "notarizing needs SIGN_IDENTITY too"

mkdir "$app"
mkdir -p "$app/Contents/MacOS" "$app/Contents/Resources"
cp "$bin/mcpnap" "$bin/mcpnap-bridge" "$app/Contents/MacOS"
cp "$here/../../assets/app/mcpnap.icns" "$app/Contents/Resources"
# A bundle's version may hold only numbers.
version=$("$here/../version.sh" "$VERSION" | sed 's/[+~].*//')
sed "s/@VERSION@/$version/" "$here/Info.plist" >"$app/Contents/Info.plist"

# The bundle's signature covers the bridge's, so that comes first.
set -- --force --sign "${SIGN_IDENTITY:--}"
[ -z "${SIGN_IDENTITY:-}" ] || set -- "$@" --options runtime --timestamp
codesign "$@" --identifier app.mcpnap.bridge "$app/Contents/MacOS/mcpnap-bridge"
codesign "$@" --entitlements "$here/entitlements.plist" "$app"

if [ -n "${NOTARY_PROFILE:-}" ]; then
	trap 'rm -f "$app.zip"' EXIT
	ditto -c -k --keepParent "$app" "$app.zip"
	xcrun notarytool submit "$app.zip" --keychain-profile "$NOTARY_PROFILE" --wait
	xcrun stapler staple "$app" # fails unless it was accepted
fi
