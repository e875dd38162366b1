package httpfront

import (
	"net/http"
	"slices"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/wire"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	// modernPatience is longer than the legacy one because an error can set
	// the status only while the headers are held.
	modernPatience = 30 * time.Second
)

// legacyVersions includes none, as clients of 2025-03-26 send no header.
var legacyVersions = []string{"", "2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}

func isModern(r *http.Request, m wire.Message) bool {
	return !slices.Contains(legacyVersions, r.Header.Get(versionHeader)) || m.Params.Get("_meta", wire.MetaVersion).Exists()
}

func (f *Front) postModern(w http.ResponseWriter, r *http.Request, e *endpoint, m wire.Message) {
	if !m.IsRequest() {
		w.WriteHeader(http.StatusAccepted) // the era defines none that needs a server
		return
	}
	recipe := e.recipe()
	fail := func(code int, cause string) { respond(w, http.StatusBadRequest, wire.Error(m.ID.Raw, code, cause)) }
	if !m.Params.Get("_meta", wire.MetaVersion).Exists() {
		fail(wire.CodeInvalidParams, "the "+versionHeader+" is not one that uses initialize, and _meta lacks "+wire.MetaVersion)
		return
	}
	if err := checkHeaders(r.Header, m, func(tool string) wire.Value { return f.engine.InputSchema(recipe, tool) }); err != nil {
		fail(wire.CodeHeaderMismatch, err.Error())
		return
	}
	if f.engine.Mode(recipe) == proxy.Isolated {
		fail(wire.CodeMethodNotFound, "an isolated server needs a session, so use initialize")
		return
	}
	if !f.sessions.count(+1) {
		refuse(w, http.StatusTooManyRequests, errTooMany.Error())
		return
	}
	defer f.sessions.count(-1)

	session := f.engine.Attach(recipe, func(string) {}) // there is no stream but the request's
	defer session.Close()                               // which cancels the request if the client has left
	q := newQueue(wire.MaxQueued)
	session.Handle(m, q.put)
	answer(w, r, q, modernPatience, func(response string) int { return modernStatus(m.Method, wire.Skim(response).Code()) })
}

func modernStatus(method string, code int) int {
	switch code {
	case wire.CodeMethodNotFound:
		if method == "server/discover" {
			return http.StatusBadRequest // as from a legacy server, so that the client falls back
		}
		return http.StatusNotFound
	case wire.CodeInvalidParams, wire.CodeHeaderMismatch, wire.CodeMissingCapability, wire.CodeUnsupportedVersion:
		return http.StatusBadRequest
	}
	return http.StatusOK
}
