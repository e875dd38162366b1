// Command floor is what the benchmark compares mcpnap with: a server that does
// no work, and a relay that has mcpnap's hops and parses nothing.
//
//	floor echo                   the server
//	floor hub SOCKET ADDRESS     stands for the app; each connection gets an echo of its own
//	floor bridge SOCKET          stands for the bridge
//
// After -lines, a relay passes nothing on until it has a whole line, as mcpnap must.
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"mcpnap/proxy/wire"
)

const largeResult = 8e6

var wholeLines = flag.Bool("lines", false, "relay whole lines")

func main() {
	flag.Parse()
	switch args := flag.Args(); {
	case len(args) > 0 && args[0] == "echo":
		echo()
	case len(args) == 3 && args[0] == "hub":
		log.Fatal(hub(args[1], args[2]))
	case len(args) == 2 && args[0] == "bridge":
		conn, err := net.Dial("unix", args[1])
		if err != nil {
			log.Fatal(err)
		}
		go relay(os.Stdout, conn)
		relay(conn, os.Stdin)
	default:
		log.Fatal("usage: floor echo | hub SOCKET ADDRESS | bridge SOCKET")
	}
}

// relay reads and writes, as any proxy must. io.Copy alone would splice in the kernel.
func relay(to io.Writer, from io.Reader) {
	if !*wholeLines {
		_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 256<<10))
		return
	}
	var line []byte // it keeps its memory, which an idle bridge could not afford
	for lines := bufio.NewReaderSize(from, 256<<10); ; {
		part, err := lines.ReadSlice('\n')
		if line = append(line, part...); err == nil {
			_, _ = to.Write(line) // the next read fails too
			line = line[:0]
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

func echo() {
	large := sync.OnceValue(func() string {
		return `{"content":[{"type":"text","text":"` + strings.Repeat("x", largeResult) + `"}]}`
	})
	for lines := wire.NewReader(os.Stdin); ; {
		line, err := lines.Line()
		if err != nil {
			return
		}
		m, result := wire.Skim(line), `{"content":[{"type":"text","text":"ok"}]}`
		switch {
		case !m.IsRequest():
			continue
		case m.Method == "initialize":
			result = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"echo","version":"1"}}`
		case m.Method == "tools/list":
			result = `{"tools":[{"name":"small","inputSchema":{"type":"object"}},{"name":"large","inputSchema":{"type":"object"}}]}`
		case m.Method == "server/discover":
			_ = wire.WriteLine(os.Stdout, wire.Error(m.ID.Raw, wire.CodeMethodNotFound, "Method not found"))
			continue
		case m.Params.Get("name").String() == "large":
			result = large()
		}
		_ = wire.WriteLine(os.Stdout, wire.Result(m.ID.Raw, result)) // our input ends next
	}
}

type server struct {
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

func startEcho() server {
	cmd := exec.Command(os.Args[0], "echo")
	stdin, _ := cmd.StdinPipe() // Start reports a lack of descriptors too
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		log.Fatal(err)
	}
	return server{stdin, bufio.NewReaderSize(stdout, 256<<10)}
}

type serverKey struct{}

func hub(socket, address string) error {
	web := &http.Server{Addr: address, Handler: http.HandlerFunc(post), ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
		return context.WithValue(ctx, serverKey{}, sync.OnceValue(startEcho))
	}}
	listener, err := net.Listen("unix", socket)
	go func() { log.Fatal(web.ListenAndServe()) }()
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			s := startEcho()
			go relay(conn, s.stdout)
			go relay(s.stdin, conn)
		}
	}
	return err
}

func post(w http.ResponseWriter, r *http.Request) {
	s := r.Context().Value(serverKey{}).(func() server)()
	body, _ := io.ReadAll(r.Body) // the benchmark checks every answer
	if !bytes.Contains(body, []byte(`"id"`)) {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	_, _ = s.stdin.Write(append(body, '\n'))
	answer, _ := s.stdout.ReadBytes('\n')
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
	_, _ = w.Write(answer)
}
