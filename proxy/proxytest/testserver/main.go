// Command testserver is proxytest's server as a real process, which can also be
// heavy, stubborn, and leave children in sessions of their own.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"mcpnap/proxy/link"
	"mcpnap/proxy/proxytest"
	"mcpnap/proxy/wire"
)

var (
	journal  = flag.String("journal", "", `a file to append "PID start", "PID child" and "PID METHOD TEXT" to`)
	heavy    = flag.Int("heavy", 0, "MiB to hold")
	children = flag.Int("children", 0, "children to start in sessions of their own")
	stubborn = flag.Bool("stubborn", false, "ignore the end of input and SIGTERM")
	profile  = flag.String("profile", "", "a file to lock, as a browser does its profile")
	isolated = flag.Bool("isolated", false, "do without the profile")
	child    = flag.Bool("child", false, "be one of the children")
)

// linger bounds the life of a process that a failed test leaves behind.
const linger = 10 * time.Minute

func main() {
	dir, _ := os.Getwd()
	server := &proxytest.Server{PID: os.Getpid(), Dir: dir, Env: os.Environ(), Stderr: os.Stderr, Heard: noteLine}
	server.Flags(flag.CommandLine)
	flag.Parse()
	if *stubborn {
		signal.Ignore(syscall.SIGTERM, syscall.SIGPIPE)
	}
	if *child {
		time.Sleep(linger)
		return
	}
	note(os.Getpid(), "start")
	lock := flock.New(*profile)
	if *profile != "" && !*isolated {
		if locked, _ := lock.TryLock(); !locked {
			log.Fatal("the profile is in use")
		}
	}
	for range *children {
		startChild()
	}
	ballast := bytes.Repeat([]byte{1}, *heavy<<20)

	status := server.Serve(os.Stdin, os.Stdout)
	if *stubborn && status == 0 {
		time.Sleep(linger)
	}
	runtime.KeepAlive(ballast)
	runtime.KeepAlive(lock)
	os.Exit(status)
}

func startChild() {
	self, _ := os.Executable()
	cmd := exec.Command(self, "-child", fmt.Sprint("-stubborn=", *stubborn))
	link.Detach(cmd)
	if err := cmd.Start(); err != nil {
		log.Fatal(err)
	}
	note(cmd.Process.Pid, "child")
}

func noteLine(line string) {
	if *journal != "" {
		m, _ := wire.Parse(line)
		note(os.Getpid(), fmt.Sprintf("%s %.40s", m.Method, m.Params.Get("arguments", "text").String()))
	}
}

func note(pid int, event string) {
	if f, err := os.OpenFile(*journal, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		defer f.Close()
		fmt.Fprintln(f, pid, event)
	}
}
