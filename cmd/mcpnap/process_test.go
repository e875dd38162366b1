//go:build unix

package main

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"mcpnap/app/shell"
	"mcpnap/proxy"
)

// stubbornTree is a shell around a server that ignores EOF and SIGTERM, with a child in a session of its own.
func (w *world) stubbornTree() []string {
	return []string{"sh", "-c", shell.Quote(w.testServer("s", "-stubborn", "-children=1")...) + "; true"}
}

func (w *world) everyPID(journal string) []int {
	return slices.Concat(w.journal(journal, "start"), w.journal(journal, "child"))
}

func TestKillEndsAStubbornTree(t *testing.T) {
	w := newWorld(t)
	s := w.bridge(w.stubbornTree(), "s").greeted()
	cut := s.Start(script{Text: "long", Sleep: time.Hour})
	w.await("the call", func() bool { return len(w.journal("s", "tools/call long")) == 1 })
	w.await("all three processes to be counted", func() bool { return w.server("s").Processes() == 3 })
	w.refuses([]string{"kill", "s", "--pid", "1"}, "no copy of it has the pid 1")
	w.mcpnap("kill", "s")
	if s.Failure(cut, "stopped by Kill"); anyAlive(w.everyPID("s")...) {
		t.Error("a process outlived the kill")
	}
}

func TestTheNextAppEndsWhatACrashLeft(t *testing.T) {
	w := newWorld(t)
	bystander := w.in(".").connect(w.testServer("bystander")...).greeted()
	w.bridge(w.stubbornTree(), "s").greeted().Run(script{})
	left := w.everyPID("s")
	if w.crashApp(); !anyAlive(left...) {
		t.Fatal("the tree ended by itself, so this shows nothing")
	}
	w.startApp()
	w.await("the old tree to end", func() bool { return !anyAlive(left...) })
	bystander.Run(script{})
}

func TestTheSessionsPathFindsCommandAndInterpreter(t *testing.T) {
	w := newWorld(t)
	w.in(".", "PATH=/nowhere").mcpnap("--detach")
	w.write("tools/interpreter", "#!/bin/sh\nexec "+shell.Quote(w.testServer("s")...)+"\n")
	w.write("tools/server", "#!/usr/bin/env interpreter\n")
	w.in(".", "PATH="+w.path("tools")).bridge([]string{"server"}, "s").greeted().Run(script{})
}

func TestTheClientsPipeMayBeNonBlocking(t *testing.T) {
	w := newWorld(t)
	nonBlocking := []string{"perl", "-MFcntl", "-e", "fcntl($_, F_SETFL, O_NONBLOCK) or die for *STDIN, *STDOUT; exec @ARGV"}
	w.in(".").connect(append(nonBlocking, bridged(w.testServer("s"), "s")...)...).greeted().Run(script{Pad: 1 << 20})
}

// Stopping every process is as near as a test gets to a machine's sleep.
func TestAPauseOfEverythingFailsNothing(t *testing.T) {
	w := newWorld(t)
	w.configure(`{"idle_timeout": "100ms"}`)
	s := w.bridge(w.testServer("s"), "s").greeted()
	call := s.Start(script{Text: "across", Sleep: time.Second})
	w.await("the call", func() bool { return len(w.journal("s", "tools/call across")) == 1 })
	paused := w.processes()
	for _, p := range paused {
		_ = syscall.Kill(p.PID, syscall.SIGSTOP)
	}
	time.Sleep(2 * time.Second) // the pause itself, past the call and the timeout
	for _, p := range paused {
		_ = syscall.Kill(p.PID, syscall.SIGCONT)
	}
	s.Report(call)
	w.awaitState("s", proxy.Cached)
	s.Run(script{})
}

// The stand-in follows Docker's reference: "run --cidfile FILE" writes the id,
// the container is no child of the client, and "stop -t SECONDS ID" ends it.
func TestAContainerIsStoppedByItsID(t *testing.T) {
	w := newWorld(t)
	w.write("tools/docker", `#!/bin/sh
case $1 in
run)
	exec 3<&0
	( MCPNAP_TREE= HOME=/ perl -MPOSIX -e 'exit if fork; setsid; open F, ">", shift; print F $$; close F; exec @ARGV' "$3" `+shell.Quote(w.testServer("s", "-stubborn")...)+` <&3 & )
	exec sleep 600 ;;
stop) echo "$@" >>"$HOME/stops"; kill -9 "$4" ;;
esac`)
	docker := w.in(".", "PATH="+w.path("tools")+":"+w.env.Get("PATH"))
	pid := docker.bridge([]string{"docker", "run", "-i", "--rm", "image"}, "s").greeted().Run(script{}).PID
	if footprint := w.server("s").Footprint; footprint != nil {
		t.Errorf("the client's %d bytes are shown as the server's", *footprint)
	}
	mentions(t, w.mcpnap("status"), "size unknown")
	w.mcpnap("kill", "s")
	mentions(t, w.readIfAny("stops"), "stop -t 3 "+toJSON(pid))
	w.await("the container to end", func() bool { return !anyAlive(pid) })
}

func TestSignalsStopTheServersToo(t *testing.T) {
	w := newWorld(t)
	app := w.startApp()
	w.bridge(w.testServer("s", "-children=2"), "s").greeted().Run(script{})
	must(t, syscall.Kill(app, syscall.SIGTERM))
	w.await("the app to end", func() bool { return !anyAlive(app) })
	if anyAlive(w.everyPID("s")...) {
		t.Error("a process outlived the app")
	}
}
