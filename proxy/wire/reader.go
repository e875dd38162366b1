package wire

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"mcpnap/proxy/garbage"
)

// MaxMessage is the size of the longest line that is relayed.
const MaxMessage = 64 << 20

const (
	idleBuffer = 4 << 10   // all that a quiet connection holds
	chunkSize  = 256 << 10 // the unit in which a long line is gathered
	edgeSize   = 4 << 10   // what is kept of each end of an oversized line
)

// A TooLongError reports a line that was skipped. Reading can go on after it.
type TooLongError struct {
	// Envelope holds the id and method, if they stood near either end.
	Envelope Message
}

func (*TooLongError) Error() string { return "the message is larger than the limit of 64 MiB" }

// A Reader splits a stream into lines.
type Reader struct {
	in     io.Reader
	idle   []byte
	unread []byte // read from in, and not yet returned
	err    error  // returned once unread is empty

	unfinished bool
}

// NewReader returns a Reader of r.
func NewReader(r io.Reader) *Reader { return &Reader{in: r, idle: make([]byte, idleBuffer)} }

// Line returns the next line that is not blank, without surrounding space or
// a byte order mark. The end of the stream also ends a line.
func (r *Reader) Line() (string, error) {
	for {
		line, err := r.next()
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")); line != "" || err != nil {
			return line, err
		}
	}
}

// Unfinished reports whether the last line was ended by the end of the stream.
func (r *Reader) Unfinished() bool { return r.unfinished }

func (r *Reader) next() (string, error) {
	var long longLine
	for {
		if last, rest, ok := bytes.Cut(r.unread, []byte{'\n'}); ok {
			if r.unread = rest; len(rest) == 0 {
				r.unread = nil // let go of the chunk
			}
			return long.finish(last)
		}
		if r.err != nil {
			last := r.unread
			if r.unread = nil; long.size+len(last) == 0 {
				return "", r.err
			}
			r.unfinished = true
			return long.finish(last)
		}
		r.fill(&long)
	}
}

// fill reads more. The start of a line that is still unread moves into long.
func (r *Reader) fill(long *longLine) {
	buf := r.idle
	if len(r.unread) > 0 {
		buf = long.add(r.unread)
	}
	var n int
	n, r.err = r.in.Read(buf)
	r.unread = buf[:n]
	garbage.Add(n)
}

// A longLine gathers a line that takes several reads. Reads go straight into
// its chunks, so each byte is copied once, into the finished string.
type longLine struct {
	chunks [][]byte
	size   int
}

var spareChunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// add takes part and returns the space for the next read.
func (l *longLine) add(part []byte) []byte {
	n := len(l.chunks)
	if n == 0 {
		l.chunks = append(l.chunks, append(make([]byte, 0, len(part)+4*idleBuffer), part...))
		n++
	} else {
		l.chunks[n-1] = l.chunks[n-1][:len(l.chunks[n-1])+len(part)] // it was read in place
	}
	l.size += len(part)
	if last := l.chunks[n-1]; len(last) < cap(last) {
		return last[len(last):cap(last)]
	}
	if l.size > MaxMessage {
		l.chunks = [][]byte{l.chunks[0], l.chunks[n-1]} // only the ends are of use now
	}
	var chunk []byte
	if l.size < chunkSize {
		chunk = make([]byte, l.size)
	} else {
		chunk = spareChunks.Get().(*[chunkSize]byte)[:]
	}
	l.chunks = append(l.chunks, chunk[:0])
	return chunk
}

func (l *longLine) finish(last []byte) (string, error) {
	if l.size == 0 {
		return string(last), nil
	}
	if l.size+len(last) > MaxMessage {
		tail := append(bytes.Join(l.chunks[len(l.chunks)-2:], nil), last...)
		return "", &TooLongError{envelopeOf(string(l.chunks[0]), string(tail[len(tail)-edgeSize:]))}
	}
	var line strings.Builder
	line.Grow(l.size + len(last))
	for i, chunk := range l.chunks {
		// The last one holds the rest of this line, and may hold the next.
		if line.Write(chunk); cap(chunk) == chunkSize && i < len(l.chunks)-1 {
			spareChunks.Put((*[chunkSize]byte)(chunk))
		}
	}
	line.Write(last)
	return line.String(), nil
}

// envelopeOf finds the id and method in the two ends of a message. Some SDKs
// write them before the payload and some after.
func envelopeOf(head, tail string) Message {
	var m Message
	note := func(key string, v Value) bool {
		switch key {
		case "id":
			m.ID = v
		case "method":
			m.Method = v.String()
		}
		return true
	}
	ValueOf(head).Members(note)
	for i := range len(tail) {
		// Only a comma between the message's own members leaves a whole object.
		if tail[i] == ',' && Valid("{"+tail[i+1:]) {
			ValueOf("{" + tail[i+1:]).Members(note)
			break
		}
	}
	return m
}
