package httpfront

import (
	"errors"
	"net/http"
	"time"

	"mcpnap/proxy/wire"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// legacyPatience is well within the minute for which clients wait for headers.
	legacyPatience = 10 * time.Second
)

func (f *Front) postLegacy(w http.ResponseWriter, r *http.Request, e *endpoint, m wire.Message, isBatch bool) {
	s := f.sessionFor(w, r, e, m.Method == "initialize")
	if s == nil {
		return
	}
	defer f.sessions.leave(s)
	w.Header().Set(sessionHeader, s.id)

	// A client that disconnects has not cancelled, so its call runs on.
	q := newQueue(wire.MaxQueued)
	if isBatch {
		s.engine.Receive(m.Text, q.put)
	} else {
		s.engine.Handle(m, f.sessions.recording(s, m, q.put))
	}
	if expectsAnswer(m) {
		answer(w, r, q, legacyPatience, func(string) int { return http.StatusOK })
	} else {
		w.WriteHeader(http.StatusAccepted)
	}
}

func expectsAnswer(m wire.Message) bool {
	if m.IsRequest() {
		return true
	}
	batch, isBatch := wire.Batch(m.Text)
	for _, text := range batch {
		if m, err := wire.Parse(text); err != nil || m.IsRequest() {
			return true
		}
	}
	return isBatch && len(batch) == 0
}

// get carries the messages that belong to no request.
func (f *Front) get(w http.ResponseWriter, r *http.Request, e *endpoint) {
	if s := f.sessionFor(w, r, e, false); s != nil {
		defer f.sessions.leave(s)
		q := s.openStream()
		defer s.closeStream(q)
		stream(w, r, q, nil, false)
	}
}

func (f *Front) delete(w http.ResponseWriter, r *http.Request, e *endpoint) {
	if s := f.sessionFor(w, r, e, false); s != nil {
		f.sessions.end(s)
		w.WriteHeader(http.StatusOK)
	}
}

// sessionFor returns the request's session, to be left afterwards, or refuses the request.
func (f *Front) sessionFor(w http.ResponseWriter, r *http.Request, e *endpoint, opening bool) (s *session) {
	var err error
	switch id := r.Header.Get(sessionHeader); {
	case opening:
		s, err = f.sessions.open(e)
	case id == "":
		refuse(w, http.StatusBadRequest, "only initialize may come without an "+sessionHeader)
		return nil
	default:
		s, err = f.sessions.enter(e, id)
	}
	if errors.Is(err, errTooMany) {
		refuse(w, http.StatusTooManyRequests, err.Error())
	} else if err != nil {
		refuse(w, http.StatusNotFound, err.Error())
	}
	return s
}
