#!/bin/sh
# usage: VERSION=... NFPM=... dist.sh FOLDER
# Builds the packages into FOLDER: those for Linux and Windows on any system,
# and on a Mac the app too. ARCHS narrows the processors.
set -eu
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -f "$out"/mcpnap[-_]*
umask 022

# compile SYSTEM ARCH PROGRAM FILE [LINKER-FLAG]
compile() {
	cgo=0
	[ "$1/$3" != darwin/mcpnap ] || cgo=1
	CGO_ENABLED=$cgo GOOS=$1 GOARCH=$2 go build -trimpath -ldflags "-s -w -X main.version=$VERSION ${5:-}" -o "$4" "./cmd/$3"
}

linux() {
	name=mcpnap-$VERSION-linux-$1
	compile linux "$1" mcpnap "$work/bin/mcpnap"
	compile linux "$1" mcpnap-bridge "$work/bin/mcpnap-bridge"
	packaging/linux/stage.sh "$work/bin" "$work/$name" mcpnap
	cp -R "$work/completions/share" "$work/$name"
	tar -C "$work" -czf "$out/$name.tar.gz" "$name"
	for format in deb rpm; do
		ARCH=$1 ROOT=$work/$name VERSION=$(packaging/version.sh "$VERSION") \
			"$NFPM" package --config packaging/linux/nfpm.yaml --packager $format --target "$out/" >/dev/null
	done
}

# A Windows program either has a console or cannot print, so there are two.
windows() {
	compile windows "$1" mcpnap "$work/windows/mcpnap/mcpnap.exe"
	compile windows "$1" mcpnap "$work/windows/mcpnap/mcpnapw.exe" -H=windowsgui
	compile windows "$1" mcpnap-bridge "$work/windows/mcpnap/mcpnap-bridge.exe"
	"$work/host" completion powershell >"$work/windows/mcpnap/completion.ps1"
	(cd "$work/windows" && zip -qr "$out/mcpnap-$VERSION-windows-$1.zip" mcpnap)
}

macos() {
	# Or the app would need the version of macOS that built it.
	export CGO_CFLAGS="-O2 -mmacosx-version-min=12.0" CGO_LDFLAGS=-mmacosx-version-min=12.0
	for program in mcpnap mcpnap-bridge; do
		compile darwin amd64 $program "$work/amd64"
		compile darwin arm64 $program "$work/arm64"
		lipo -create -output "$work/bin/$program" "$work/amd64" "$work/arm64"
	done
	packaging/macos/bundle.sh "$work/bin" "$work/mcpnap.app"
	ditto -c -k --keepParent "$work/mcpnap.app" "$out/mcpnap-$VERSION-macos.zip"
}

CGO_ENABLED=0 go build -trimpath -o "$work/host" ./cmd/mcpnap
packaging/completions.sh "$work/host" "$work/completions"
for arch in ${ARCHS:-amd64 arm64}; do
	linux "$arch"
	windows "$arch"
done
[ "$(uname)" != Darwin ] || macos

cd "$out"
shasum -a 256 mcpnap[-_]* >SHA256SUMS
cat SHA256SUMS
