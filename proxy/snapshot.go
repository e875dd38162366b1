package proxy

import (
	"cmp"
	"slices"
	"time"

	"mcpnap/proxy/catalog"
	"mcpnap/proxy/environ"
)

// A State is what a server or an instance is doing.
type State string

// The states.
const (
	Fresh    State = "new"      // nothing is cached yet
	Cached   State = "cached"   // asleep; the handshake comes from the cache
	Spawning State = "spawning" // until the call that woke it is answered
	Active   State = "active"
	Idle     State = "idle" // counting down to its stop
	Broken   State = "failed"
	Off      State = "off"
)

// byBusyness orders the states of instances. A server has its busiest one's.
var byBusyness = []State{Idle, Active, Spawning}

// A ServerStatus is a server at one moment. A nil size is unknown.
type ServerStatus struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	Command    []string `json:"command"`
	Dir        string   `json:"dir"`
	State      State    `json:"state"`
	Mode       Mode     `json:"mode"`
	ModeReason string   `json:"mode_reason"`
	// DefaultMode is the mode that it has when the user sets none.
	DefaultMode Mode `json:"default_mode"`
	Sessions    int  `json:"sessions"`
	// Defined is set if the settings give its command, and so it is served over HTTP.
	Defined bool `json:"defined,omitempty"`

	Footprint *uint64 `json:"footprint_bytes"`
	RSS       *uint64 `json:"rss_bytes"`
	// Typical is the footprint of one instance, now or when it last ran.
	Typical   uint64           `json:"typical_footprint_bytes,omitempty"`
	Instances []InstanceStatus `json:"instances"`

	Error       string `json:"error,omitempty"`
	ErrorOutput string `json:"error_output,omitempty"`
	Hint        string `json:"hint,omitempty"`
	// Differs says why its sessions do not all share one instance, and
	// DifferingEnv which variables could be ignored to that end.
	Differs      []string `json:"differs,omitempty"`
	DifferingEnv []string `json:"differing_env,omitempty"`
	// MayShare is set if it is isolated only for want of knowledge.
	MayShare bool `json:"may_share,omitempty"`

	KeepRunning bool            `json:"keep_running"`
	Option      *catalog.Option `json:"option,omitempty"`
	ExtraArgs   []string        `json:"extra_args,omitempty"`
}

// Processes returns how many processes the server has.
func (s ServerStatus) Processes() (n int) {
	for _, in := range s.Instances {
		n += in.Processes
	}
	return n
}

// An InstanceStatus is an instance at one moment.
type InstanceStatus struct {
	PID       int     `json:"pid"`
	State     State   `json:"state"`
	Dir       string  `json:"dir"`
	Processes int     `json:"processes"`
	Footprint *uint64 `json:"footprint_bytes"`
	RSS       *uint64 `json:"rss_bytes"`
	WokenBy   string  `json:"woken_by"`
	HeldBy    string  `json:"held_by,omitempty"`
	Stopping  bool    `json:"stopping,omitempty"`

	AgeSeconds      int  `json:"age_seconds"`
	ExpectedSeconds int  `json:"last_wake_seconds,omitempty"`
	StopsInSeconds  *int `json:"stops_in_seconds"` // nil unless it counts down
}

// Snapshot returns the servers in the order in which they became known.
func (e *Engine) Snapshot() []ServerStatus {
	servers := []ServerStatus{}
	for _, s := range e.all() {
		s.view(func() {
			if !s.record.Removed {
				servers = append(servers, s.status())
			}
		})
	}
	return servers
}

func (s *server) status() ServerStatus {
	r := s.record
	st := ServerStatus{
		ID: r.ID, Name: r.Name, Command: r.Command, Dir: r.Dir, Mode: r.Mode, ModeReason: r.Reason, Sessions: len(s.sessions),
		Typical: r.Footprint, Instances: []InstanceStatus{}, KeepRunning: s.own.KeepRunning, ExtraArgs: environ.Redact(s.own.ExtraArgs),
		Footprint: new(uint64), RSS: new(uint64), DefaultMode: r.Mode, Defined: r.Defined,
	}
	if s.latest != nil {
		st.Mode, st.ModeReason = s.latest.recipe.Mode(s.own)
	} else if s.own.Mode != "" {
		st.Mode, st.ModeReason = s.own.Mode, reasonChosen
	}
	st.Option = s.facts.Option
	st.MayShare = st.Mode == Isolated && s.own.Mode == "" && r.Asked == "" && (!s.facts.Known() || s.facts.MayShare)

	for _, in := range s.instances {
		status := in.status()
		st.Instances = append(st.Instances, status)
		st.Footprint, st.RSS = sum(st.Footprint, status.Footprint), sum(st.RSS, status.RSS)
		if slices.Index(byBusyness, status.State) > slices.Index(byBusyness, st.State) {
			st.State = status.State
		}
		if status.Footprint != nil && in.phase == ready {
			st.Typical = *status.Footprint
		}
		if in.phase == starting && in.junk {
			st.Hint = "it has printed text that is not JSON-RPC; see its log"
		}
	}
	if s.refusedAsk && st.Mode != Isolated {
		st.Hint = "it asked a question that fitted no single session; try Isolate"
	}
	switch {
	case s.own.Disabled:
		st.State = Off
	case s.failure != nil && len(s.current) == 0:
		st.State, st.Error, st.ErrorOutput = Broken, s.failure.cause, s.failure.output
	case r.Cached:
		st.State = cmp.Or(st.State, Cached)
	default:
		st.State = cmp.Or(st.State, Fresh)
	}
	st.Differs, st.DifferingEnv = s.differences()
	return st
}

func sum(a, b *uint64) *uint64 {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}

func (in *instance) pid() int {
	if in.process == nil {
		return 0
	}
	return in.process.PID()
}

// state shows a stopping instance as idle with no time left: it still holds memory.
func (in *instance) state() State {
	switch {
	case in.phase == stopping:
		return Idle
	case in.wake.pending:
		return Spawning
	case in.idleSince.IsZero():
		return Active
	}
	return Idle
}

func (in *instance) status() InstanceStatus {
	st := InstanceStatus{
		PID: in.pid(), State: in.state(), Dir: in.place.command.Dir, WokenBy: in.wokenBy, Stopping: in.phase == stopping,
		AgeSeconds: int(time.Since(in.born).Seconds()), ExpectedSeconds: int(in.wake.expected.Round(time.Second).Seconds()),
	}
	if in.process == nil {
		st.Footprint, st.RSS = new(uint64), new(uint64)
	} else if usage := in.process.Usage(); usage.Footprint > 0 || usage.Processes == 0 {
		st.Processes, st.Footprint, st.RSS = usage.Processes, &usage.Footprint, &usage.RSS
	} else {
		st.Processes = usage.Processes
	}
	switch timeout := in.idleTimeout(); {
	case st.Stopping:
		st.StopsInSeconds = new(0)
	case st.State == Idle && timeout != Never:
		st.StopsInSeconds = new(int((time.Until(in.idleSince.Add(timeout)) + time.Second - 1) / time.Second))
	case st.State == Active && in.working == 0:
		st.HeldBy = in.heldBy()
	}
	return st
}
