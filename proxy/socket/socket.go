// Package socket is the app's end of its Unix socket. It turns each bridge's
// connection into a session, and hands any other to the app's commands.
//
// Whoever can open the socket can run programs as this user, so it lives in a
// folder that no one else can enter.
package socket

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/link"
	"mcpnap/proxy/wire"
)

const helloPatience = 10 * time.Second

// A Server accepts connections until it is closed.
type Server struct {
	listener net.Listener
	engine   *proxy.Engine
	command  func(request string, conn io.ReadWriter)

	mu    sync.Mutex
	conns map[net.Conn]int // the pid of each bridge; nil once closed
}

// Listen serves at path, which the caller must know no live app to be using.
// A connection that does not begin with a hello goes to command.
func Listen(path string, engine *proxy.Engine, command func(request string, conn io.ReadWriter)) (*Server, error) {
	_ = os.Remove(path) // a crashed app leaves it behind
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	s := &Server{listener: listener, engine: engine, command: command, conns: map[net.Conn]int{}}
	go s.accept()
	return s, nil
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			slog.Warn("cannot accept a connection", "cause", err)
			time.Sleep(time.Second) // out of descriptors, most likely
			continue
		}
		go s.serve(conn)
	}
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	lines := wire.NewReader(conn)
	_ = conn.SetReadDeadline(time.Now().Add(helloPatience))
	first, err := lines.Line()
	_ = conn.SetReadDeadline(time.Time{})
	if err != nil {
		return
	}
	if !strings.HasPrefix(first, link.Prefix) {
		s.command(first, conn)
		return
	}
	hello, err := link.ParseHello(first)
	if err = errors.Join(err, proxy.Mode(hello.Mode).Validate()); err != nil {
		_ = wire.WriteLine(conn, link.Refused+err.Error())
		return
	}
	if !s.track(conn, hello.PID) {
		return
	}
	defer s.untrack(conn)

	_ = conn.(*net.UnixConn).SetWriteBuffer(1 << 20) // macOS would pass a large result on 8 KB at a time
	out := wire.NewOutbox(conn)
	out.Send(link.Accepted)
	session := s.engine.Attach(proxy.Prepare(launchOf(hello)), func(line string) {
		if !out.Send(line) {
			slog.Warn("dropping a session that has stopped reading", "server", hello.Name)
			go conn.Close()
		}
	})
	defer session.Close()
	session.Serve(lines)
}

func launchOf(h link.Hello) proxy.Launch {
	return proxy.Launch{Name: h.Name, Argv: h.Argv, Dir: h.Dir, Env: h.Env, Mode: proxy.Mode(h.Mode), Declared: h.Declared, Resumed: h.Resumed}
}

func (s *Server) track(conn net.Conn, pid int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conns != nil {
		s.conns[conn] = pid
	}
	return s.conns != nil
}

func (s *Server) untrack(conn net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, conn)
}

// Bridges returns the pids of the connected bridges.
func (s *Server) Bridges() (pids []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pid := range s.conns {
		pids = append(pids, pid)
	}
	return pids
}

// Close stops listening and disconnects the bridges, which then wait for the next app.
func (s *Server) Close() {
	_ = s.listener.Close()
	s.mu.Lock()
	conns := s.conns
	s.conns = nil
	s.mu.Unlock()
	for conn := range conns {
		_ = conn.Close()
	}
}
