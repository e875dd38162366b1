package control

import (
	"slices"
	"time"

	"mcpnap/proxy"
)

// A Status is the app at one moment. It is what "status --json" prints.
type Status struct {
	PID     int    `json:"pid"`
	Version string `json:"version"`
	Config  string `json:"config"` // the path of the settings
	// Listening is the address at which it serves HTTP, if it does.
	Listening string `json:"listening,omitempty"`

	Footprint uint64 `json:"footprint_bytes"` // of the servers whose size is known
	Overhead  uint64 `json:"overhead_bytes"`  // of the app and the bridges
	Saved     uint64 `json:"saved_bytes"`
	System    Memory `json:"system"`

	Servers  []proxy.ServerStatus `json:"servers"`
	Problems []string             `json:"problems,omitempty"`
	Notices  []Notice             `json:"notices,omitempty"` // the latest, oldest first

	Extras Extras `json:"-"`
}

// Memory is the whole machine's.
type Memory struct {
	Total     uint64 `json:"total_bytes"`
	Available uint64 `json:"available_bytes"`
	Swapped   uint64 `json:"swapped_bytes"`
	// Critical is set if the system itself says that it is short, as only macOS does.
	Critical bool `json:"critical,omitempty"`
}

// A Notice is a notification, whether or not a desktop showed it.
type Notice struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

// Extras are what only the menu shows.
type Extras struct {
	Autostart  bool
	Importable int      // entries that Import would take
	Plan       []string // a line for each entry that is not managed
	Undo       string   // the server that was removed last
	Outcome    string   // of the last click, for a while
}

// Running returns the servers that have a process.
func (s Status) Running() []proxy.ServerStatus {
	return slices.DeleteFunc(slices.Clone(s.Servers), func(server proxy.ServerStatus) bool { return len(server.Instances) == 0 })
}
