// Package control is what the menu and the commands may ask of the app, and
// what it tells them.
//
// A command sends one Request as a line of JSON over the app's socket, and gets
// one Response. The menu hands the app the same Requests directly.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"mcpnap/proxy"
	"mcpnap/proxy/home"
	"mcpnap/proxy/link"
)

// An Action is what a Request asks for.
type Action string

// The actions. Those from Kill to OpenLog take a Server.
const (
	GetStatus Action = "status"
	Show      Action = "show"   // the tray, on the desktop that Env names
	Reload    Action = "reload" // the settings and the clients' configs
	Save      Action = "save"   // the list of servers, now
	Warm      Action = "warm"
	Forget    Action = "forget" // the servers with the IDs in Args
	Recall    Action = "recall" // undoes Forget
	Quit      Action = "quit"

	Kill     Action = "kill" // with no Server, all
	KillIdle Action = "kill-idle"
	Start    Action = "start"
	Refresh  Action = "refresh"
	Set      Action = "set"  // Args are KEY=VALUE
	Call     Action = "call" // Args are a method and its params
	Remove   Action = "remove"
	OpenLog  Action = "open-log"

	Undo         Action = "undo"
	Import       Action = "import"
	AutostartOn  Action = "autostart-on"
	AutostartOff Action = "autostart-off"
	OpenSettings Action = "open-settings"
)

// A Request is one thing to do.
type Request struct {
	Action Action   `json:"action"`
	Server string   `json:"server,omitempty"` // a name or an ID
	PID    int      `json:"pid,omitempty"`    // of one instance
	Args   []string `json:"args,omitempty"`

	// Dir and Env are the asker's, for a server that no client has started yet.
	Dir string   `json:"dir,omitempty"`
	Env []string `json:"env,omitempty"`

	Launch   proxy.Launch   `json:"launch,omitzero"` // to warm
	Greeting proxy.Greeting `json:"greeting,omitzero"`
}

// A Response is how it went.
type Response struct {
	Error  string `json:"error,omitempty"`
	Status Status `json:"status,omitzero"`
	// Goroutines comes with a Status. No other process can count them.
	Goroutines int `json:"goroutines,omitempty"`
	// Result is JSON for Call and Warm, and otherwise a sentence or nothing.
	Result string `json:"result,omitempty"`
}

// ErrNotRunning says that there is no app to ask.
var ErrNotRunning = errors.New("the app is not running; start it with: mcpnap")

// Ask sends r to the app of dir.
func Ask(ctx context.Context, dir home.Dir, r Request) (Response, error) {
	conn, err := link.Dial(dir)
	if err != nil {
		return Response{}, ErrNotRunning
	}
	return exchange(ctx, conn, r)
}

// AskOrStart is Ask, but starts the app if none runs.
func AskOrStart(ctx context.Context, dir home.Dir, r Request) (Response, error) {
	conn, err := link.DialOrStart(dir)
	if err != nil {
		return Response{}, fmt.Errorf("cannot start the app: %w", err)
	}
	return exchange(ctx, conn, r)
}

func exchange(ctx context.Context, conn link.Conn, r Request) (response Response, err error) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err = json.NewEncoder(conn).Encode(r); err == nil {
		err = json.NewDecoder(conn).Decode(&response)
		_, _ = io.Copy(io.Discard, conn) // after Quit, this ends when the app does
	}
	switch {
	case ctx.Err() != nil:
		return response, ctx.Err()
	case err != nil:
		return response, fmt.Errorf("the app did not answer: %w", err)
	case response.Error != "":
		return response, errors.New(response.Error)
	}
	return response, nil
}
