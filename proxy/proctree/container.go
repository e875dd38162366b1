package proctree

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpnap/proxy/catalog"
	"mcpnap/proxy/environ"
)

// A container is a server that runs under a container engine. It is no
// descendant of ours and outlives the CLI that started it, so it is stopped by
// the id that "docker run --cidfile" writes.
type container struct {
	CLI    []string `json:"cli"`     // the program and its flags before "run"
	Env    []string `json:"env"`     // only what leads the CLI to its engine
	IDFile string   `json:"id_file"` // empty if the id cannot be learnt
}

var engineVariables = []string{
	"HOME", "USERPROFILE", "SystemRoot", "PATH", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK", "CONTAINER_HOST", "CONTAINER_CONNECTION",
	"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS", "DOCKER_TLS_VERIFY",
}

// adoptContainer returns nil unless c is "docker run" or "podman run", to
// which it adds the flag that reveals the container's id.
func adoptContainer(c *Command, idFile string) *container {
	run := slices.Index(c.Args, "run")
	if name := catalog.Program(c.Path); name != "docker" && name != "podman" || run < 0 || slices.Contains(c.Args[:run], "compose") {
		return nil
	}
	cli := slices.DeleteFunc(slices.Clone(c.Args[:run]), func(arg string) bool { return arg == "container" })
	adopted := &container{
		CLI: append([]string{c.Path}, cli...),
		Env: c.Env.Keep(func(name string) bool { return environ.Match(engineVariables, name) }),
	}
	// Docker refuses to run if it cannot write the file, and a full disk must not cost the call.
	writable := os.MkdirAll(filepath.Dir(idFile), 0o700) == nil && os.WriteFile(idFile, []byte{0}, 0o600) == nil
	_ = os.Remove(idFile) // it also refuses a file that exists
	if writable && !slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "--cidfile") }) {
		adopted.IDFile = idFile
		c.Args = slices.Insert(slices.Clone(c.Args), run+1, "--cidfile", idFile)
	}
	return adopted
}

func (c *container) stop() {
	if c == nil || c.IDFile == "" {
		return
	}
	defer os.Remove(c.IDFile)
	id, _ := os.ReadFile(c.IDFile)
	if len(id) == 0 {
		return // no container was created
	}
	ctx, cancel := context.WithTimeout(context.Background(), termGrace+10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.CLI[0], slices.Concat(c.CLI[1:], []string{"stop", "-t", "3", strings.TrimSpace(string(id))})...)
	cmd.Env, cmd.WaitDelay = c.Env, time.Second
	HideWindow(cmd)
	// With --rm, a container that obeyed EOF is gone already.
	if out, err := cmd.CombinedOutput(); err != nil && !strings.Contains(strings.ToLower(string(out)), "no such container") {
		slog.Warn("cannot stop a container", "id", string(id), "cause", err, "output", string(out))
	}
}
