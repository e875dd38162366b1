package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"mcpnap/proxy/wire"
)

// A Greeting is what a client says of itself: once, in initialize, in the
// legacy era, and in the _meta of every request in the modern one.
type Greeting struct {
	Modern       bool   `json:"modern,omitempty"`
	Version      string `json:"version"`
	Capabilities string `json:"capabilities"` // JSON
	Client       string `json:"client"`       // JSON, or empty
}

const anonymousClient = `{"name":"mcpnap","version":"1"}`

func legacyGreeting(params wire.Value) (Greeting, error) {
	g := Greeting{
		Version:      params.Get("protocolVersion").String(),
		Capabilities: cmp.Or(params.Get("capabilities").Raw, "{}"),
		Client:       params.Get("clientInfo").Raw,
	}
	if g.Version == "" || !wire.ValueOf(g.Capabilities).IsObject() {
		return g, errors.New("initialize needs a protocolVersion and an object of capabilities")
	}
	return g, nil
}

// modernGreeting reads a request's _meta. If that shows no sign of the modern
// era, it returns the zero Greeting.
func modernGreeting(meta wire.Value) (Greeting, error) {
	version, capabilities := meta.Get(wire.MetaVersion), meta.Get(wire.MetaCapabilities)
	switch {
	case !version.Exists() && !capabilities.Exists():
		return Greeting{}, nil
	case version.String() == "":
		return Greeting{}, errors.New("_meta lacks " + wire.MetaVersion)
	case !capabilities.IsObject():
		return Greeting{}, errors.New("_meta lacks " + wire.MetaCapabilities)
	}
	return Greeting{true, version.String(), capabilities.Raw, meta.Get(wire.MetaClient).Raw}, nil
}

// detached returns g without references into the message that it came from.
func (g Greeting) detached() Greeting {
	return Greeting{g.Modern, strings.Clone(g.Version), strings.Clone(g.Capabilities), strings.Clone(g.Client)}
}

func (g Greeting) hasRoots() bool { return wire.ValueOf(g.Capabilities).Get("roots").Exists() }

// offered returns the greeting that an instance gets from us. Capabilities are
// put in one spelling, so that equal ones compare equal.
func (g Greeting) offered(mode Mode) Greeting {
	var capabilities map[string]any
	if json.Unmarshal([]byte(g.Capabilities), &capabilities) != nil {
		return g
	}
	if !g.Modern && g.hasRoots() {
		if capabilities["roots"] = map[string]bool{"listChanged": true}; mode == Shared {
			delete(capabilities, "roots")
		}
	}
	canonical, _ := json.Marshal(capabilities) // it was just decoded
	g.Capabilities = string(canonical)
	return g
}

// protocol is the part of a greeting that a server's answers may depend on.
func (g Greeting) protocol() string {
	if g.Modern {
		return "modern " + g.Version + g.Capabilities
	}
	return g.Version + g.Capabilities
}

// Fallback returns the initialize that a client is expected to send when its
// probe is refused. A wrong guess costs one more start, once.
func (g Greeting) Fallback() Greeting {
	g.Modern, g.Version = false, "2025-11-25"
	if wire.ValueOf(g.Client).Get("name").String() == "codex-mcp-client" {
		g.Version = "2025-06-18"
	}
	return g
}

// Hello returns the request that opens a conversation.
func (g Greeting) Hello() (method, params string) {
	if g.Modern {
		return "server/discover", g.Params("")
	}
	return "initialize", `{"protocolVersion":` + wire.Quote(g.Version) + `,"capabilities":` + g.Capabilities +
		`,"clientInfo":` + cmp.Or(g.Client, anonymousClient) + `}`
}

// Params adds to a request's params, which may be empty, what its era requires.
func (g Greeting) Params(params string) string {
	if !g.Modern {
		return params
	}
	return wire.ValueOf(params).Set("_meta", `{"`+wire.MetaVersion+`":`+wire.Quote(g.Version)+
		`,"`+wire.MetaClient+`":`+cmp.Or(g.Client, anonymousClient)+`,"`+wire.MetaCapabilities+`":`+g.Capabilities+`}`)
}
