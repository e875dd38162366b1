// Package resume remembers what a client has established in a session, so that
// a new run of the app can be told the same without the client noticing.
package resume

import (
	"slices"
	"strconv"
	"strings"

	"mcpnap/proxy/wire"
)

const replayID = `"mcpnap-replay-`

// A Journal is the standing part of a legacy session. The zero value is empty.
type Journal struct {
	Initialize    string   `json:"initialize"` // its params
	Level         string   `json:"level,omitempty"`
	Subscriptions []string `json:"subscriptions,omitempty"`
}

// Concerns reports whether a request of that method belongs in a Journal.
func Concerns(method string) bool {
	switch method {
	case "initialize", "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
		return true
	}
	return false
}

// Record notes a request that has succeeded.
func (j *Journal) Record(request wire.Message) {
	switch request.Method {
	case "initialize":
		j.Initialize = request.Params.Raw
	case "logging/setLevel":
		j.Level = request.Params.Get("level").String()
	case "resources/subscribe", "resources/unsubscribe":
		uri := request.Params.Get("uri").String()
		j.Subscriptions = slices.DeleteFunc(j.Subscriptions, func(other string) bool { return other == uri })
		if request.Method == "resources/subscribe" {
			j.Subscriptions = append(j.Subscriptions, uri)
		}
	}
}

// Replay returns the requests that bring a new session to the recorded state.
func (j *Journal) Replay() (lines []string) {
	add := func(method, params string) {
		lines = append(lines, wire.Request(replayID+strconv.Itoa(len(lines))+`"`, method, params))
	}
	if j.Initialize != "" {
		add("initialize", j.Initialize)
	}
	if j.Level != "" {
		add("logging/setLevel", `{"level":`+wire.Quote(j.Level)+`}`)
	}
	for _, uri := range j.Subscriptions {
		add("resources/subscribe", `{"uri":`+wire.Quote(uri)+`}`)
	}
	return lines
}

// AnswersReplay reports whether m answers one of those, and so is not for the client.
func AnswersReplay(m wire.Message) bool {
	return m.IsResponse() && strings.HasPrefix(m.ID.Raw, replayID)
}
