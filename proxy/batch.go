package proxy

import (
	"errors"
	"strings"

	"mcpnap/proxy/wire"
)

// receiveBatch answers the requests of a batch together, in one array.
func (sess *Session) receiveBatch(batch []string, reply Reply) {
	var allowed bool
	sess.server.view(func() { allowed = sess.legacy != nil && sess.legacy.negotiatedVersion() <= "2025-03-26" })
	switch {
	case len(batch) == 0:
		sess.reject(wire.Message{}, errors.New("the batch is empty"), reply)
		return
	case !allowed:
		sess.reject(wire.Message{}, errors.New("a batch needs a session initialized with protocol version 2025-03-26"), reply)
		return
	}
	// A server's effects run one at a time, so these need no lock.
	var responses []string
	pending := len(batch)
	gather := func(line string, final bool) {
		if !final {
			reply(line, false)
			return
		}
		if line != "" {
			responses = append(responses, line)
		}
		if pending--; pending == 0 && len(responses) == 0 {
			reply("", true)
		} else if pending == 0 {
			reply("["+strings.Join(responses, ",")+"]", true)
		}
	}
	for _, line := range batch {
		sess.receiveOne(line, gather)
	}
}
