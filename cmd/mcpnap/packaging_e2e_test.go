//go:build e2e && linux

package main

import (
	"archive/zip"
	"bytes"
	"debug/pe"
	"encoding/xml"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (w *world) packagingScript(name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "packaging", name))
	must(w, err)
	return path
}

// withGo runs a program that needs the Go caches, which are in the real home.
func (w *world) withGo(variables []string, argv ...string) {
	w.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), variables...)
	if output, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%q: %v\n%s", argv, err, output)
	}
}

func TestE2EInstallUpgradeUninstall(t *testing.T) {
	w := newWorld(t)
	const prefix = `my "tools" & $100%`
	user, installed := w.in(".", "VERSION=v1.0.0"), w.path(prefix+"/bin/mcpnap")
	install := func() string { return user.run(w.packagingScript("install.sh"), bin, prefix) }
	original := serversJSON(map[string]any{"s": entry(w.testServer("s"))})
	w.write(".cursor/mcp.json", original)

	mentions(t, install(), "not on your PATH", "Next: mcpnap audit")
	mentions(t, w.readIfAny(prefix+"/share/applications/mcpnap.desktop"), `/my \\"tools\\" & \\$100%%/bin/mcpnap"`)
	user.run(installed, "import", "--yes")
	user.run(installed, "autostart", "on")
	mentions(t, user.run(installed, "__complete", "kill", ""), "s\n:4")
	s := user.connect(w.commandIn(".cursor/mcp.json", "mcpServers", "s")...).greeted()

	call, before := s.Start(script{Ask: "elicitation/create"}), w.status().PID
	question := s.Next("elicitation/create")
	mentions(t, install(), "still running")
	s.Send(`{"jsonrpc":"2.0","id":` + question.ID.Raw + `,"result":{}}`)
	s.Report(call)
	w.mcpnap("quit")
	w.await("the old bridge to start the new app", func() bool { return !s.Answer(s.Start(script{Sleep: time.Millisecond})).Failed() })
	if w.status().PID == before {
		t.Error("the old app still serves")
	}
	s.close()

	imported := w.readIfAny(".cursor/mcp.json")
	w.write(".cursor/mcp.json", imported[:len(imported)/2])
	if output, err := user.command(w.packagingScript("uninstall.sh"), prefix).CombinedOutput(); err == nil || w.readIfAny(installed) == "" {
		t.Fatalf("it left a config that points at a missing bridge:\n%s", output)
	}
	w.write(".cursor/mcp.json", imported)
	user.run(w.packagingScript("uninstall.sh"), prefix)
	w.wantFile(".cursor/mcp.json", original)
	if left := user.run("find", prefix, ".config", "!", "-type", "d"); left != "" {
		t.Errorf("these are left:\n%s", left)
	}
}

func TestE2EPackages(t *testing.T) {
	w := newWorld(t)
	w.withGo([]string{"VERSION=v1.2.3-4-gabc", "ARCHS=amd64", "NFPM=" + w.tool("bin/nfpm")}, w.packagingScript("dist.sh"), w.path("dist"))
	dist := w.in("dist")
	if sums := dist.run("sha256sum", "-c", "SHA256SUMS"); strings.Count(sums, ": OK") != 4 {
		t.Errorf("want four packages, got:\n%s", sums)
	}
	for _, listing := range []string{
		dist.run("dpkg-deb", "-c", "mcpnap_1.2.3+4.gabc_amd64.deb"),
		dist.run("rpm", "-qlp", "mcpnap-1.2.3+4.gabc-1.x86_64.rpm"),
		dist.run("tar", "-tzf", "mcpnap-v1.2.3-4-gabc-linux-amd64.tar.gz"),
	} {
		mentions(t, listing, "bin/mcpnap\n", "bin/mcpnap-bridge", "applications/mcpnap.desktop", "apps/mcpnap.png", "completions/mcpnap", "/_mcpnap", "mcpnap.fish")
	}

	archive, err := zip.OpenReader(w.path("dist/mcpnap-v1.2.3-4-gabc-windows-amd64.zip"))
	must(t, err)
	defer archive.Close()
	for name, want := range map[string]uint16{
		"mcpnap.exe": pe.IMAGE_SUBSYSTEM_WINDOWS_CUI, "mcpnap-bridge.exe": pe.IMAGE_SUBSYSTEM_WINDOWS_CUI, "mcpnapw.exe": pe.IMAGE_SUBSYSTEM_WINDOWS_GUI,
	} {
		data, err := fs.ReadFile(archive, "mcpnap/"+name)
		must(t, err)
		program, err := pe.NewFile(bytes.NewReader(data))
		must(t, err)
		if got := program.OptionalHeader.(*pe.OptionalHeader64).Subsystem; got != want {
			t.Errorf("%s has subsystem %d, want %d", name, got, want)
		}
	}
}

func TestE2EPackageVersionsSortLikeTheHistory(t *testing.T) {
	user, last := newWorld(t).in("."), "0"
	for _, description := range []string{"abc1234", "v0.1.0-rc1", "v0.1.0-rc1-2-gabc", "v0.1.0", "v0.1.0-9-gfff", "v0.1.0-10-gaaa-dirty", "v0.2.0"} {
		version := strings.TrimSpace(user.run(user.packagingScript("version.sh"), description))
		user.run("dpkg", "--compare-versions", last, "lt", version)
		last = version
	}
}

// The Mac's own tools are stand-ins that note their arguments.
func TestE2ETheMacBundle(t *testing.T) {
	w := newWorld(t)
	for _, tool := range []string{"codesign", "ditto", "xcrun"} {
		w.write("tools/"+tool, "#!/bin/sh\necho "+tool+` "$@" >>"$HOME/ran"`+"\n")
	}
	w.write("tools/uname", "#!/bin/sh\necho Darwin\n")
	w.write(".config/go/telemetry/mode", "off")
	mac := func(variables ...string) *terminal {
		return w.in(".", append(variables, "PATH="+w.path("tools")+":"+w.env.Get("PATH"), "VERSION=v1.2.3-4-gabc")...)
	}
	w.withGo([]string{"CGO_ENABLED=0"}, "go", "build", "-o", w.folder("trayless"), ".")
	output, _ := mac().command(w.packagingScript("macos/bundle.sh"), "trayless", "refused.app").CombinedOutput()
	mentions(t, string(output), "built without cgo")

	w.withGo([]string{"CGO_ENABLED=1"}, "go", "build", "-o", w.folder("bin"), ".", "../mcpnap-bridge")
	mac("SIGN_IDENTITY=Developer ID", "NOTARY_PROFILE=notary").run(w.packagingScript("macos/bundle.sh"), "bin", "signed.app")
	entitlements := w.packagingScript("macos/entitlements.plist")
	w.wantFile("ran", `codesign --force --sign Developer ID --options runtime --timestamp --identifier app.mcpnap.bridge signed.app/Contents/MacOS/mcpnap-bridge
codesign --force --sign Developer ID --options runtime --timestamp --entitlements `+entitlements+` signed.app
ditto -c -k --keepParent signed.app signed.app.zip
xcrun notarytool submit signed.app.zip --keychain-profile notary --wait
xcrun stapler staple signed.app
`)

	for range 2 { // the second is an upgrade
		mac().run(w.packagingScript("install.sh"), "bin", ".local")
	}
	const contents = "Applications/mcpnap.app/Contents/"
	info := w.readIfAny(contents + "Info.plist")
	must(t, xml.Unmarshal([]byte(info), new(any)))
	mentions(t, info, "<key>LSUIElement</key><true/>", "<string>1.2.3</string>", "NSDocumentsFolderUsageDescription")
	mentions(t, w.readIfAny(contents+"Resources/mcpnap.icns"), "icns")
	w.write(".cursor/mcp.json", serversJSON(map[string]any{"s": entry(w.testServer("s"))}))
	w.in(".", "PATH="+w.path(".local/bin")).run("mcpnap", "import", "--yes", "--no-warm")
	mentions(t, w.readIfAny(".cursor/mcp.json"), w.path(contents+"MacOS/mcpnap-bridge"))

	mac().run(w.packagingScript("uninstall.sh"), ".local")
	if left := mac().run("find", "Applications", ".local", "!", "-type", "d"); left != "" {
		t.Errorf("these are left:\n%s", left)
	}
}
