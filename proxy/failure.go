package proxy

import (
	"cmp"
	"maps"
	"time"

	"mcpnap/proxy/wire"
)

const (
	firstBackoff = time.Second
	maxBackoff   = time.Minute
)

// A failure is a start that did not succeed. Until retryAt, calls get its
// error at once instead of another process.
type failure struct {
	cause   string // one line
	output  string // the end of what the server printed
	object  string // the JSON-RPC error
	backoff time.Duration
	retryAt time.Time
}

// failureKey lets sessions that would start the same process share its failure.
func failureKey(key instanceKey) instanceKey {
	key.scope = ""
	return key
}

func describe(cause, output string) string {
	if output == "" {
		return cause
	}
	return cause + "\n" + output
}

// failStart ends a start. If the server refused it with an error object of its
// own, clients get that.
func (in *instance) failStart(cause, output, object string) {
	if in.phase != starting {
		return
	}
	s, now := in.server, time.Now()
	f := &failure{cause: cause, output: output, backoff: firstBackoff}
	f.object = cmp.Or(object, wire.ErrorObject(wire.CodeInternal, describe("mcpnap: "+s.record.Name+" failed to start: "+cause, output)))
	if last := s.failures[failureKey(in.key)]; last != nil {
		f.backoff = min(2*last.backoff, maxBackoff)
	}
	f.retryAt = now.Add(f.backoff)
	if s.failure == nil {
		s.emit(Event{Kind: Failed})
	}
	maps.DeleteFunc(s.failures, func(_ instanceKey, old *failure) bool { return now.Sub(old.retryAt) > time.Hour })
	s.failures[failureKey(in.key)], s.failure = f, f
	in.handshake.probeKills, s.needsLauncher = false, false // so it was neither
	in.stop("")
}

func (s *server) forgetFailures() {
	clear(s.failures)
	s.failure = nil
}
