package httpfront

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcpnap/proxy/wire"
)

const (
	keepAliveEvery = 15 * time.Second
	writePatience  = time.Minute
)

// A queue carries lines from the engine, which must not block, to a handler.
type queue struct {
	limit int // of bytes; a queue that would pass it ends
	ready chan struct{}

	mu    sync.Mutex
	lines []string
	size  int
	ended bool
}

func newQueue(limit int) *queue { return &queue{limit: limit, ready: make(chan struct{}, 1)} }

// put is a proxy.Reply.
func (q *queue) put(line string, final bool) {
	q.mu.Lock()
	if q.size += len(line); q.size > q.limit {
		q.lines, final = nil, true
	} else if line != "" && !q.ended {
		q.lines = append(q.lines, line)
	}
	q.ended = q.ended || final
	q.mu.Unlock()
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

func (q *queue) end() { q.put("", true) }

// take waits for lines, for at most patience. A client that leaves ends the queue.
func (q *queue) take(ctx context.Context, patience time.Duration) (lines []string, ended bool) {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-q.ready:
	case <-timer.C:
	case <-ctx.Done():
		return nil, true
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	lines, q.lines, q.size = q.lines, nil, 0
	return lines, q.ended
}

func respond(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(status)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writePatience))
	_ = wire.WriteLine(w, body) // a client that has left needs no answer
}

// answer sends a lone response as JSON, with the status that statusOf gives it.
// If more comes, or nothing within patience, it sends a stream of events.
func answer(w http.ResponseWriter, r *http.Request, q *queue, patience time.Duration, statusOf func(response string) int) {
	defer q.end()
	lines, ended := q.take(r.Context(), patience)
	if ended && len(lines) == 1 {
		respond(w, statusOf(lines[0]), lines[0])
	} else {
		stream(w, r, q, lines, ended)
	}
}

// stream sends lines, and then the rest of q, as server-sent events.
func stream(w http.ResponseWriter, r *http.Request, q *queue, lines []string, ended bool) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	for control := http.NewResponseController(w); ; lines, ended = q.take(r.Context(), keepAliveEvery) {
		_ = control.SetWriteDeadline(time.Now().Add(writePatience))
		if len(lines) == 0 {
			_, _ = io.WriteString(w, ": keep-alive\n\n") // Flush reports any failure
		}
		for _, line := range lines {
			_, _ = io.WriteString(w, "event: message\ndata: "+strings.ReplaceAll(line, "\r", " ")+"\n\n")
		}
		if control.Flush() != nil || ended {
			return
		}
	}
}
