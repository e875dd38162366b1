package bridge

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"mcpnap/proxy/garbage"
	"mcpnap/proxy/home"
	"mcpnap/proxy/link"
	"mcpnap/proxy/wire"
)

const (
	helloPatience = 10 * time.Second
	redialEvery   = time.Second
	dialGarbage   = 1 << 10 // about what a failed attempt allocates
	// lastAnswers is how long open requests get after the client closes our
	// input, which is about how long clients wait before they signal.
	lastAnswers = 2 * time.Second
)

// A relay carries one session across any number of runs of the app.
type relay struct {
	dir    home.Dir
	hello  link.Hello
	ledger ledger

	// toApp is held to write to the app and to replace it, so that a replay
	// comes before any new request.
	toApp   sync.Mutex
	app     link.Conn // nil while there is none
	fromApp *wire.Reader

	toClient sync.Mutex
	client   io.Writer
}

var errHungUp = errors.New("the app hung up")

// greet opens a session with the app.
func (r *relay) greet(dial func(home.Dir) (link.Conn, error)) error {
	err := r.sayHello(dial)
	if errors.Is(err, errHungUp) { // it was on its way out, and the next one may stay
		err = r.sayHello(dial)
	}
	return err
}

func (r *relay) sayHello(dial func(home.Dir) (link.Conn, error)) error {
	conn, err := dial(r.dir)
	if err != nil {
		return err
	}
	lines := wire.NewReader(conn)
	_, _ = conn.SetReadDeadline(time.Now().Add(helloPatience)), wire.WriteLine(conn, r.hello.Line()) // the read fails too
	switch answer, readErr := lines.Line(); {
	case errors.Is(readErr, os.ErrDeadlineExceeded):
		err = errors.New("the app did not answer within " + helloPatience.String())
	case readErr != nil:
		err = errHungUp
	case answer != link.Accepted:
		err = errors.New(strings.TrimPrefix(answer, link.Refused))
	default:
		err = conn.SetReadDeadline(time.Time{})
	}
	if err != nil {
		_ = conn.Close()
		return err
	}
	r.app, r.fromApp, r.hello.Resumed = conn, lines, true
	return nil
}

// reconnect restores the session if there is no app. toApp is held.
func (r *relay) reconnect(dial func(home.Dir) (link.Conn, error)) error {
	if r.app != nil {
		return nil
	}
	if err := r.greet(dial); err != nil {
		return err
	}
	go r.readApp(r.app, r.fromApp)
	for _, line := range r.ledger.replay() {
		_ = wire.WriteLine(r.app, line) // readApp deals with a lost app
	}
	return nil
}

// run relays until the client closes our input.
func (r *relay) run(in io.Reader, out io.Writer) {
	r.client = out
	go r.readApp(r.app, r.fromApp)
	for lines := wire.NewReader(in); ; {
		line, err := lines.Line()
		if long, ok := errors.AsType[*wire.TooLongError](err); ok {
			r.refuse(long)
		} else if err != nil {
			break
		} else {
			r.forward(line)
		}
	}
	select {
	case <-r.ledger.settled():
		r.toClient.Lock() // the last answer may still be on its way out
	case <-time.After(lastAnswers):
	}
}

func (r *relay) refuse(long *wire.TooLongError) {
	if m := long.Envelope; m.IsResponse() && m.ID.Exists() {
		r.forward(wire.Error(m.ID.Raw, wire.CodeInternal, "the client's answer was dropped: "+long.Error()))
	} else {
		r.deliver(wire.Rejection(m, long))
	}
}

func (r *relay) forward(line string) {
	r.toApp.Lock()
	defer r.toApp.Unlock()
	messages := skim(line)
	var err error
	if r.app == nil && needApp(messages) {
		err = r.reconnect(link.DialOrStart)
	}
	r.ledger.sent(messages)
	if r.app != nil {
		_ = wire.WriteLine(r.app, line) // readApp deals with a lost app
	} else if err != nil {
		r.giveUp("the app is not running and cannot be started: " + err.Error())
	} else {
		r.giveUp("")
	}
}

func (r *relay) readApp(conn link.Conn, lines *wire.Reader) {
	for {
		line, err := lines.Line()
		if long, ok := errors.AsType[*wire.TooLongError](err); ok { // restoring its id took it past the limit
			line = wire.Error(long.Envelope.ID.Raw, wire.CodeInternal, long.Error())
		} else if err != nil || lines.Unfinished() {
			break
		}
		r.deliver(line)
	}
	_ = conn.Close() // also ends a write that holds toApp

	r.toApp.Lock()
	r.app = nil
	r.giveUp("the app stopped before this request was answered. It may or may not have run, and was not sent again")
	r.toApp.Unlock()

	// Only a request starts an app, so that Quit stays quit.
	for connected := false; !connected; {
		time.Sleep(redialEvery)
		garbage.Add(dialGarbage)
		r.toApp.Lock()
		connected = r.reconnect(link.Dial) == nil
		r.toApp.Unlock()
	}
}

// giveUp answers the open requests in the app's stead.
func (r *relay) giveUp(why string) {
	r.toClient.Lock()
	defer r.toClient.Unlock()
	for _, answer := range r.ledger.abandon(why) {
		r.write(answer)
	}
}

func (r *relay) deliver(line string) {
	r.toClient.Lock()
	defer r.toClient.Unlock()
	if echo := r.ledger.received(skim(line)); !echo {
		r.write(line)
	}
}

// write sends the client a line. toClient is held.
func (r *relay) write(line string) {
	if wire.WriteLine(r.client, line) != nil {
		os.Exit(0) // the client is gone
	}
}

// skim returns the envelopes of a message or a batch.
func skim(line string) []wire.Message {
	batch, ok := wire.Batch(line)
	if !ok {
		return []wire.Message{wire.Skim(line)}
	}
	messages := make([]wire.Message, len(batch))
	for i, text := range batch {
		messages[i] = wire.Skim(text)
	}
	return messages
}

func needApp(messages []wire.Message) bool {
	for _, m := range messages {
		if m.IsRequest() && m.Method != "ping" {
			return true
		}
	}
	return false
}
