package proxy

import (
	"sync"
	"time"

	"mcpnap/proxy/cache"
	"mcpnap/proxy/wire"
)

const (
	probeSilence = 2 * time.Second  // before initialize follows an unanswered probe
	listPatience = 10 * time.Second // for a list that the server can do without
	maxPages     = 1000
	maxRereads   = 3 // of lists that keep changing while they are read
	// rootsGrace lets a server apply the roots that it asked for while it
	// started. Nothing tells us when it has, and a client's call would come later.
	rootsGrace = 200 * time.Millisecond
)

// A recorder reads a handshake from an instance. It runs on its own goroutine,
// outside the server's lock, so it can be written as a conversation.
type recorder struct {
	in        *instance
	greeting  Greeting
	handshake *handshake
	fallback  *recorder // for the legacy era, if the server's is not known
	skipProbe bool
}

func newRecorder(in *instance, b *binding) *recorder {
	h := in.handshake
	rec := &recorder{in: in, greeting: in.greeting, handshake: h, skipProbe: h.probeKills}
	if in.greeting.Modern && (h.entry == nil || h.entry.Hello.Error != "") {
		legacy := b.sess.bind(b.greeting.Fallback())
		rec.fallback = &recorder{in: in, greeting: legacy.offered(), handshake: in.server.handshakeAt(legacy.cacheKey())}
	}
	return rec
}

// start takes a new process to ready, or to a failure.
func (r *recorder) start() {
	if r.fallback != nil {
		r.probe()
	} else if hello, ok := r.wait(r.ask(r.greeting.Hello()), nil); ok {
		r.conclude(hello, true)
	}
}

// probe finds out the server's era. Only a process that has seen nothing but
// the modern era goes on to serve calls.
func (r *recorder) probe() {
	var discovered <-chan wire.Message
	if !r.skipProbe {
		discovered = r.ask(r.greeting.Hello())
		if answer, ok := r.wait(discovered, time.After(probeSilence)); ok && isModern(answer) {
			r.conclude(answer, true)
			return
		}
	}

	initialized := r.ask(r.fallback.greeting.Hello())
	var hello wire.Message
	for hello.Text == "" {
		select {
		case answer := <-discovered: // the server was only slow to start
			if isModern(answer) {
				r.conclude(answer, false)
				return
			}
		case hello = <-initialized:
		case <-r.in.done:
			return
		}
	}
	var legacy *cache.Entry
	patience := probeSilence
	if !hello.Failed() {
		legacy, patience = r.fallback.read(hello), 0
	}
	// A server that handles requests concurrently may answer out of order.
	if answer, ok := r.wait(discovered, time.After(patience)); ok && isModern(answer) {
		r.conclude(answer, false)
	} else if hello.Failed() {
		r.refused(hello)
	} else if legacy != nil {
		refusal := &cache.Entry{Hello: cache.Answer{Error: methodNotFound}}
		r.fallback.save(legacy)
		r.save(refusal)
		r.in.server.do(func() {
			r.in.server.adopt(r.fallback.handshake, legacy)
			r.in.recorded(refusal, false)
		})
	}
}

func isModern(answer wire.Message) bool {
	return answer.Result.Get("supportedVersions").Exists() || answer.Code() == wire.CodeUnsupportedVersion
}

// conclude acts on the answer to the greeting.
func (r *recorder) conclude(hello wire.Message, mayServe bool) {
	var entry *cache.Entry
	switch {
	case r.greeting.Modern && hello.Code() == wire.CodeUnsupportedVersion:
		entry, mayServe = &cache.Entry{Hello: cache.Answer{Error: hello.Error.Raw}}, false
	case !hello.Result.IsObject():
		r.refused(hello)
		return
	default:
		if entry = r.read(hello); entry == nil {
			return
		}
	}
	r.save(entry)
	var askedRoots bool
	r.in.server.view(func() { askedRoots = r.in.standing.toldRoots != "" && r.in.wanted })
	if askedRoots {
		r.wait(nil, time.After(rootsGrace))
	}
	r.in.server.do(func() { r.in.recorded(entry, mayServe) })
}

// refused fails the start. If the server has changed its era, what is cached
// for it would keep clients from finding out, so that goes.
func (r *recorder) refused(hello wire.Message) {
	in, s := r.in, r.in.server
	method, _ := r.greeting.Hello()
	cause := "it refused " + method + ": " + in.place.command.Secrets.Hide(hello.Error.Get("message").String())
	s.do(func() {
		if code := hello.Code(); code == wire.CodeUnsupportedVersion || code == wire.CodeMethodNotFound {
			s.forgetHandshakes()
		}
		in.failStart(cause, "", hello.Error.Raw)
	})
}

func (r *recorder) save(entry *cache.Entry) {
	r.in.server.save(r.handshake.key, entry, r.in.place.command)
}

// read completes a handshake that hello has opened. It returns nil if the
// instance stops first.
func (r *recorder) read(hello wire.Message) *cache.Entry {
	in, s := r.in, r.in.server
	entry := &cache.Entry{Hello: cache.Answer{Result: hello.Result.Raw}}
	s.do(func() {
		if r.greeting.Modern {
			in.listenForChanges(entry)
		} else {
			in.write(wire.Notification("notifications/initialized", ""))
		}
	})
	for attempt, again := 0, true; again && attempt < maxRereads; attempt++ {
		s.view(func() { clear(in.changed) })
		entry.Lists = r.readLists(capabilities(entry))
		s.view(func() { again = len(in.changed) > 0 })
	}
	if entry.Lists == nil {
		return nil
	}
	return entry
}

// readLists returns the lists that could be read, or nil if the instance stopped.
func (r *recorder) readLists(declared wire.Value) map[string]cache.List {
	pages := make([]cache.List, len(lists))
	var reads sync.WaitGroup
	for i, l := range lists {
		reads.Go(func() { pages[i] = r.readList(l, declared.Get(l.capability).Exists()) })
	}
	reads.Wait()
	select {
	case <-r.in.done:
		return nil
	default:
	}
	all := map[string]cache.List{}
	for i, l := range lists {
		if pages[i] != nil {
			all[l.method] = pages[i]
		}
	}
	return all
}

// readList returns every page of a list, or nil if it should not be cached.
func (r *recorder) readList(l list, declared bool) cache.List {
	isTools := l.capability == "tools"
	var limit <-chan time.Time
	switch {
	case !declared && !isTools:
		// Some servers hang or exit on a method that they lack.
		return cache.List{"": {Error: methodNotFound}}
	case !declared:
		limit = time.After(probeSilence) // some have tools and forget to say so
	case !isTools:
		limit = time.After(listPatience)
	}
	pages := cache.List{}
	for cursor, params := "", ""; len(pages) < maxPages; params = `{"cursor":` + wire.Quote(cursor) + `}` {
		answer, _ := r.wait(r.ask(l.method, r.greeting.Params(params)), limit)
		switch {
		case answer.Failed() && (!isTools || answer.Code() == wire.CodeMethodNotFound):
			// Other errors of tools/list are not kept: with no tools, nothing would wake the server to correct them.
			pages[cursor] = cache.Answer{Error: answer.Error.Raw}
			return pages
		case !answer.Result.Get(l.field).Exists():
			return nil
		}
		pages[cursor] = cache.Answer{Result: answer.Result.Raw}
		if cursor = answer.Result.Get("nextCursor").String(); pages[cursor] != (cache.Answer{}) {
			break // no more, which is the first page's cursor, or a loop
		}
	}
	return pages
}

func (r *recorder) ask(method, params string) <-chan wire.Message {
	answer := make(chan wire.Message, 1)
	r.in.server.do(func() { r.in.ask(method, params, func(m wire.Message) { answer <- m }) })
	return answer
}

// wait returns the answer, unless the limit passes or the instance stops first.
func (r *recorder) wait(answer <-chan wire.Message, limit <-chan time.Time) (wire.Message, bool) {
	select {
	case m := <-answer:
		return m, true
	case <-limit:
	case <-r.in.done:
	}
	select {
	case m := <-answer: // both were ready
		return m, true
	default:
		return wire.Message{}, false
	}
}
