package proxy

import (
	"strings"

	"mcpnap/proxy/wire"
)

// Mode returns the mode that a session of r would have.
func (e *Engine) Mode(r *Recipe) Mode {
	e.mu.Lock()
	settings := e.settings
	e.mu.Unlock()
	mode, _ := r.Mode(settings.Servers[r.launch.Name])
	return mode
}

// InputSchema returns the schema of a tool that has parameters to be repeated
// in HTTP headers, if a handshake in memory lists it.
func (e *Engine) InputSchema(r *Recipe, tool string) wire.Value {
	s := e.serverFor(r)
	var pages []string
	s.view(func() {
		for _, h := range s.handshakes {
			if h.entry != nil {
				for _, page := range h.entry.Lists["tools/list"] {
					pages = append(pages, page.Result)
				}
			}
		}
	})
	for _, page := range pages {
		if !strings.Contains(page, "x-mcp-header") {
			continue
		}
		for _, item := range wire.ValueOf(page).Get("tools").Items() {
			if item.Get("name").String() == tool {
				return item.Get("inputSchema")
			}
		}
	}
	return wire.Value{}
}
