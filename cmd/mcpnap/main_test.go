package main

// These tests run the built programs, each test in a home of its own.
// Those named E2E also need what "make e2e" provides.

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
)

// bin holds mcpnap, mcpnap-bridge, and the test programs.
var bin string

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // they mostly wait; the command line still wins
	flag.Parse()
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (status int, err error) {
	if bin, err = os.MkdirTemp("", "mcpnap-bin"); err != nil {
		return 1, err
	}
	defer os.RemoveAll(bin)
	if bin, err = filepath.EvalSymlinks(bin); err != nil {
		return 1, err
	}
	if err := build(false, "../mcpnap-bridge", "../../proxy/proxytest/testserver", "../../proxy/proxytest/floor"); err != nil {
		return 1, err
	}
	if err := build(isRace(), "."); err != nil {
		return 1, err
	}
	return m.Run(), nil
}

func isRace() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func build(race bool, packages ...string) error {
	cmd := exec.Command("go", append([]string{"build", "-ldflags=-s -w", fmt.Sprint("-race=", race), "-o", bin}, packages...)...)
	if !race {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0") // as released
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func program(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(bin, name)
}
