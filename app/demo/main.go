// Command demo shows every state of mcpnap within a minute, with test servers
// in a throwaway home. "make demo" runs it.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"mcpnap/app/tray"
	"mcpnap/proxy"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/proxytest"
	"mcpnap/proxy/wire"
)

const length = 55 * time.Second

const settings = `{
  "idle_timeout": "12s",
  "notify_after": "4s",
  "servers": {"indexer": {"mode": "shared"}, "memory": {"mode": "shared"}, "docs": {"mode": "shared"}, "slack": {"enabled": false}}
}`

// A part is one server, and what its sessions do.
type part struct {
	name     string
	flags    []string
	sessions int
	greets   int   // second at which the sessions make their handshake
	calls    []int // seconds at which they call it
}

func parts(home string) []part {
	return []part{
		{"indexer", []string{"-index=9s", "-heavy=300", "-children=3"}, 3, 0, []int{4, 36}},
		{"memory", []string{"-heavy=50"}, 4, 0, []int{2, 8, 30, 38}},
		{"browser", []string{"-heavy=90"}, 2, 0, []int{7, 31}},
		{"docs", []string{"-heavy=40"}, 4, 10, nil},
		{"postgres", []string{"-fail-if=" + filepath.Join(home, "refusal")}, 1, 20, nil},
		{"slack", nil, 2, 0, nil},
	}
}

type demo struct {
	bin, server, home string
	env               environ.Env
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: demo FOLDER-OF-MCPNAP TESTSERVER")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
	fmt.Println("The demo is over, and has left nothing behind.")
}

func run(bin, server string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	d, err := prepare(bin, server)
	defer os.RemoveAll(d.home)
	if err != nil {
		return err
	}
	if output, err := d.command("mcpnap", "--detach").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	defer func() { _ = d.command("mcpnap", "quit").Run() }() // the user may have quit it

	var sessions sync.WaitGroup
	defer sessions.Wait()
	for _, p := range parts(d.home) {
		for i := range p.sessions {
			sessions.Go(func() { d.play(ctx, p, filepath.Join(d.home, []string{"api", "web", "docs", "cli"}[i])) })
		}
		time.Sleep(100 * time.Millisecond) // rows are listed in order of arrival
	}
	if tray.Check() == nil {
		fmt.Println("Open the moon in your tray or menu bar. The demo ends in a minute.")
		return nil
	}
	watch := d.command("mcpnap", "status", "--watch")
	watch.Stdout, watch.Stderr = os.Stdout, os.Stderr
	if err := watch.Start(); err != nil {
		return err
	}
	<-ctx.Done()
	_ = watch.Process.Kill() // Ctrl-C may have ended it
	_ = watch.Wait()
	return nil
}

func prepare(bin, server string) (d demo, err error) {
	cwd, err := os.Getwd()
	if err != nil {
		return d, err
	}
	if d.home, err = os.MkdirTemp("", "mcpnap-demo"); err != nil {
		return d, err
	}
	d.bin, d.server = environ.Abs(bin, cwd), environ.Abs(server, cwd)
	// With another HOME, nothing in the menu can reach the user's own files.
	d.env = environ.Env(os.Environ()).Keep(func(name string) bool {
		return !environ.Match([]string{"MCPNAP_*", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "APPDATA"}, name)
	}).With("HOME", d.home).With("USERPROFILE", d.home).With("MCPNAP_HOME", d.home)
	if err := os.WriteFile(filepath.Join(d.home, "refusal"), []byte("connection refused: localhost:5432\n"), 0o600); err != nil {
		return d, err
	}
	return d, os.WriteFile(filepath.Join(d.home, "config.json"), []byte(settings), 0o600)
}

func (d demo) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(d.bin, program), args...)
	cmd.Env = d.env
	return cmd
}

// play is one session, until ctx ends. It does not read its answers.
func (d demo) play(ctx context.Context, p part, folder string) {
	bridge := d.command("mcpnap-bridge", append([]string{p.name, "--", d.server}, p.flags...)...)
	bridge.Dir, bridge.Stdout = folder, io.Discard
	stdin, err := bridge.StdinPipe()
	if err != nil || os.MkdirAll(folder, 0o700) != nil || bridge.Start() != nil {
		log.Print("cannot start a session of ", p.name)
		return
	}
	began := time.Now()
	sendAt := func(second int, method, params string) {
		select {
		case <-time.After(time.Until(began.Add(time.Duration(second) * time.Second))):
			_ = wire.WriteLine(stdin, wire.Request(fmt.Sprint(second), method, params)) // Ctrl-C may have ended the bridge
		case <-ctx.Done():
		}
	}
	method, params := proxy.Greeting{Version: proxytest.LegacyVersion, Capabilities: "{}"}.Hello()
	sendAt(p.greets, method, params)
	for _, second := range p.calls {
		sendAt(second, "tools/call", proxytest.Script{Sleep: 3 * time.Second}.Params())
	}
	<-ctx.Done()
	_ = stdin.Close()
	_ = bridge.Wait()
}
