package proctree

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// minInterval is the time between samples when they are cheap.
	minInterval = time.Second
	// dutyCycle stretches the interval so that sampling takes at most one part
	// in this many of a core. Reading a large process's memory map is slow.
	dutyCycle   = 400
	maxInterval = 30 * time.Second
)

// A Tracker keeps the membership and usage of its trees up to date.
// With no trees it runs nothing.
type Tracker struct {
	records   string
	recovered chan struct{} // closed once the trees of an earlier Tracker are gone

	// mu guards what follows and each tree's members. Usage never takes it.
	mu       sync.Mutex
	trees    map[*Tree]bool
	marks    map[Process]string // read once per process; "" for none
	timer    *time.Timer
	measured time.Time
}

// NewTracker returns a Tracker that records its trees in the folder records,
// which no other live Tracker may use. It begins to end the trees it finds there.
func NewTracker(records string) *Tracker {
	t := &Tracker{records: records, recovered: make(chan struct{}), trees: map[*Tree]bool{}}
	go func() {
		defer close(t.recovered)
		var stops sync.WaitGroup
		for _, tree := range t.readRecords() {
			slog.Info("ending a process tree that an earlier run left", "processes", len(tree.members))
			t.add(tree)
			stops.Go(tree.Stop)
		}
		stops.Wait()
	}()
	return t
}

// AwaitRecovery returns once the trees of an earlier Tracker are gone.
func (t *Tracker) AwaitRecovery() { <-t.recovered }

// Refresh brings every tree's usage up to date, unless it just was.
func (t *Tracker) Refresh() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.measured) > minInterval/4 {
		t.sample()
	}
}

func (t *Tracker) add(tree *Tree) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trees[tree] = true
	t.measured = time.Time{}
	t.schedule(minInterval / 4)
}

func (t *Tracker) remove(tree *Tree) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if delete(t.trees, tree); len(t.trees) == 0 {
		t.timer.Stop()
		t.marks = nil
	}
}

func (t *Tracker) schedule(after time.Duration) {
	if t.timer == nil {
		t.timer = time.AfterFunc(after, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.sample()
		})
	}
	t.timer.Reset(after)
}

func (t *Tracker) sample() {
	if len(t.trees) == 0 {
		return
	}
	began := time.Now()
	t.scan()
	youngest := maxInterval
	for tree := range t.trees {
		usage := Measure(slices.Collect(maps.Keys(tree.members))...)
		if tree.container != nil {
			usage.Footprint, usage.RSS = 0, 0 // they would be the CLI's, not the server's
		}
		tree.usage.Store(&usage)
		youngest = min(youngest, time.Since(tree.born))
	}
	t.measured = time.Now()
	// A young tree changes fast, and the user is watching it.
	t.schedule(max(minInterval, min(time.Since(began)*dutyCycle, youngest)))
}

// scan updates the members of every tree from one reading of the process table.
func (t *Tracker) scan() {
	table, err := List()
	if err != nil {
		slog.Warn("cannot read the process table", "cause", err)
		return
	}
	children := map[int][]Process{}
	marks := make(map[Process]string, len(t.marks))
	for _, p := range table {
		children[p.Parent] = append(children[p.Parent], p)
	}
	markOf := func(p Process) string {
		mark, ok := marks[p]
		if !ok {
			if mark, ok = t.marks[p]; !ok {
				mark = readMark(p)
			}
			marks[p] = mark
		}
		return mark
	}
	for tree := range t.trees {
		tree.update(table, children, markOf)
	}
	t.marks = marks
}

func readMark(p Process) string {
	env, _ := p.handle().Environ() // unreadable for other users' processes
	for _, entry := range env {
		if mark, ok := strings.CutPrefix(entry, markVariable+"="); ok {
			return mark
		}
	}
	return ""
}
