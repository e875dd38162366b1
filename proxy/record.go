package proxy

import (
	"slices"
	"time"

	"mcpnap/proxy/environ"
)

// forgetAfter is how long a server stays listed without a session.
const forgetAfter = 60 * 24 * time.Hour

// A Record is what is remembered of a server between runs. It holds no secret,
// so it may not be enough to start the server.
type Record struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Command  []string `json:"command"` // with secrets masked
	Dir      string   `json:"dir"`
	Declared []string `json:"declared,omitempty"`
	Defined  bool     `json:"defined,omitempty"`
	Asked    Mode     `json:"asked_mode,omitempty"` // by its entry
	Greeting Greeting `json:"greeting,omitzero"`    // of its latest client

	Mode   Mode   `json:"mode"` // unless the user sets one
	Reason string `json:"reason"`

	Cached  bool `json:"cached,omitempty"`
	Removed bool `json:"removed,omitempty"`

	FirstSeen time.Time     `json:"first_seen"`
	LastSeen  time.Time     `json:"last_seen"`
	LastCall  time.Time     `json:"last_call,omitzero"`
	LastWake  time.Duration `json:"last_wake_ns,omitempty"`
	Footprint uint64        `json:"footprint_bytes,omitempty"` // of one instance, when last measured
}

// coarseNow changes hourly, so that a Record seldom needs writing again.
func coarseNow() time.Time { return time.Now().Truncate(time.Hour).UTC() }

func newRecord(r *Recipe) Record {
	record := Record{ID: r.id, Name: r.launch.Name, Command: environ.Redact(r.launch.Argv), FirstSeen: coarseNow()}
	record.describe(r)
	return record
}

func (record *Record) describe(r *Recipe) {
	l := r.launch
	record.Dir, record.Declared, record.Defined, record.Asked = l.Dir, l.Declared, l.Defined, l.Mode
	record.Mode, record.Reason = r.Mode(ServerSettings{})
	record.LastSeen = coarseNow()
}

// noteAttach updates the record for a new session. A client that starts the
// server afresh has it in its config, whatever was removed before.
func (s *server) noteAttach(r *Recipe) {
	s.record.describe(r)
	if s.record.Removed && !r.launch.Resumed {
		s.record.Removed = false
		s.switched(true)
	}
}

func (in *instance) noteFootprint() {
	if footprint := in.process.Usage().Footprint; footprint > 0 {
		in.server.record.Footprint = footprint
	}
}

// stillKnown drops the records of servers that are long gone, and of those
// that came back with only a secret argument changed.
func stillKnown(records []Record) []Record {
	return slices.DeleteFunc(slices.Clone(records), func(r Record) bool {
		return len(r.Command) == 0 || time.Since(r.LastSeen) > forgetAfter || slices.ContainsFunc(records, func(other Record) bool {
			return other.Name == r.Name && other.Dir == r.Dir && slices.Equal(other.Command, r.Command) && other.FirstSeen.After(r.LastSeen)
		})
	})
}

// Records returns what a later Engine should know.
func (e *Engine) Records() []Record {
	var records []Record
	for _, s := range e.all() {
		s.view(func() {
			if len(s.sessions) > 0 {
				s.record.LastSeen = coarseNow()
			}
			records = append(records, s.record)
		})
	}
	return records
}
