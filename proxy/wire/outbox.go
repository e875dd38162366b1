package wire

import (
	"io"
	"sync"
	"syscall"
	"unsafe"
)

// MaxQueued is how much an Outbox holds for a reader that has stalled.
const MaxQueued = 2 * MaxMessage

// lineOverhead charges short lines for their bookkeeping.
const lineOverhead = 256

// An Outbox writes lines in order and never blocks its caller. A line that the
// OS takes at once is written on the spot; a goroutine exists only while there
// is a backlog.
type Outbox struct {
	w   io.Writer
	raw syscall.RawConn // nil if w cannot be written without blocking

	mu      sync.Mutex
	backlog []string
	size    int
	writing bool // some goroutine owns w
	broken  bool
}

// NewOutbox returns an Outbox that writes to w. A w that is a file or a
// connection must be in non-blocking mode, as os.Pipe and net leave them.
func NewOutbox(w io.Writer) *Outbox {
	o := &Outbox{w: w}
	if conn, ok := w.(syscall.Conn); ok {
		o.raw, _ = conn.SyscallConn() // without it, every line takes the backlog
	}
	return o
}

// Send queues line and reports whether there was room. After a write error
// lines are discarded: the reading half of the connection reports the loss.
func (o *Outbox) Send(line string) bool {
	o.mu.Lock()
	switch {
	case o.broken:
		o.mu.Unlock()
		return true
	case o.writing:
		defer o.mu.Unlock()
		if o.size+len(line) > MaxQueued {
			return false
		}
		o.backlog = append(o.backlog, line)
		o.size += len(line) + lineOverhead
		return true
	}
	o.writing = true
	o.mu.Unlock()

	written := 0
	if o.raw != nil && len(line) < chunkSize {
		written = tryWrite(o.raw, line+"\n")
	}
	if written <= len(line) {
		go o.drain(line[written:])
	} else if next, ok := o.take(); ok {
		go o.drain(next)
	}
	return true
}

func (o *Outbox) drain(line string) {
	for ok := true; ok; line, ok = o.take() {
		if err := WriteLine(o.w, line); err != nil {
			o.mu.Lock()
			o.broken, o.backlog = true, nil
			o.mu.Unlock()
			return
		}
	}
}

// take returns the oldest line of the backlog, or gives up ownership of w.
func (o *Outbox) take() (string, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.backlog) == 0 {
		o.writing, o.backlog = false, nil
		return "", false
	}
	line := o.backlog[0]
	o.backlog[0], o.backlog = "", o.backlog[1:]
	o.size -= len(line) + lineOverhead
	return line, true
}

// WriteLine writes line and a newline, without copying a long line.
func WriteLine(w io.Writer, line string) error {
	if len(line) >= chunkSize {
		if _, err := w.Write(bytesOf(line)); err != nil {
			return err
		}
		line = ""
	}
	_, err := w.Write(bytesOf(line + "\n"))
	return err
}

// bytesOf views s as bytes, for code that by contract leaves them alone.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
