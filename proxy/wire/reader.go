package wire

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"mcpnap/proxy/garbage"
)

// MaxMessage is the size of the longest line that is relayed.
const MaxMessage = 64 << 20

const (
	idleBuffer = 4 << 10   // all that a quiet connection holds
	chunkSize  = 256 << 10 // the most that is read, or copied to be written, at once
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
	lastLong   int // the size of the last long line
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
	long := longLine{likely: r.lastLong + r.lastLong/8}
	for buffer := r.idle; ; {
		if last, rest, ok := bytes.Cut(r.unread, []byte{'\n'}); ok {
			if r.unread = rest; len(rest) == 0 {
				r.unread = nil // let go of a large buffer
			}
			r.lastLong = cmp.Or(long.size, r.lastLong)
			return long.finish(last)
		}
		long.add(r.unread)
		if r.unread = nil; r.err != nil && long.size == 0 {
			return "", r.err
		} else if r.err != nil {
			r.unfinished = true
			return long.finish(nil)
		}
		if long.size >= chunkSize/4 && len(buffer) < chunkSize {
			buffer = make([]byte, chunkSize)
		}
		var n int
		n, r.err = r.in.Read(buffer)
		r.unread = buffer[:n]
		garbage.Add(n)
	}
}

// A longLine gathers a line that takes several reads. Each part is copied as it
// comes, while the sender is busy with the next.
type longLine struct {
	size   int
	likely int // large results, such as screenshots, tend to come in a series
	text   strings.Builder
	// Past the limit, only the ends are kept.
	head, tail string
}

func (l *longLine) add(part []byte) {
	switch l.size += len(part); {
	case l.size > MaxMessage:
		if text := l.text.String(); text != "" {
			l.head, l.tail = strings.Clone(text[:edgeSize]), text[len(text)-edgeSize:]
			l.text.Reset()
		}
		l.tail = (l.tail + string(part))[len(part):]
		return
	case l.size > l.text.Cap():
		// Room that is never written takes no pages, and a move stalls the sender.
		text, room := l.text.String(), 4*l.size
		if l.size > chunkSize {
			room = max(room, l.likely)
		}
		l.text.Reset()
		l.text.Grow(min(room, MaxMessage))
		l.text.WriteString(text)
	}
	l.text.Write(part)
}

func (l *longLine) finish(last []byte) (string, error) {
	if l.size == 0 {
		return string(last), nil
	}
	if l.add(last); l.size > MaxMessage {
		return "", &TooLongError{envelopeOf(l.head, l.tail)}
	} else if l.text.Cap() > 8*l.size { // whoever keeps the line would keep all that room
		return strings.Clone(l.text.String()), nil
	}
	return l.text.String(), nil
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
