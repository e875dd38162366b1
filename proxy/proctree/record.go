package proctree

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
)

const recordVersion = 1

// A record is what a later Tracker needs to end a tree. Its file is named
// after the tree's mark.
type record struct {
	Version   int           `json:"version"`
	Boot      string        `json:"boot"`    // start times mean nothing in another boot
	Members   map[int]int64 `json:"members"` // pid to start time
	Spared    map[int]int64 `json:"spared,omitempty"`
	Spare     []string      `json:"spare,omitempty"`
	Container *container    `json:"container,omitempty"`
}

func (tr *Tree) recordPath() string { return filepath.Join(tr.tracker.records, tr.mark+".json") }
func (tr *Tree) draftPath() string  { return tr.recordPath() + ".tmp" }

func (tr *Tree) writeRecord() {
	data, err := json.Marshal(record{recordVersion, bootID(), startTimes(tr.members), startTimes(tr.spared), tr.spare, tr.container})
	// Not home.WriteFile, whose sync would delay every wake: a record means nothing after a reboot.
	if err = errors.Join(err, os.MkdirAll(tr.tracker.records, 0o700), os.WriteFile(tr.draftPath(), data, 0o600)); err == nil {
		err = os.Rename(tr.draftPath(), tr.recordPath())
	}
	if err != nil {
		slog.Warn("cannot record a process tree; a crash would leave it running", "cause", err)
	}
}

func (tr *Tree) removeRecord() { _, _ = os.Remove(tr.recordPath()), os.Remove(tr.draftPath()) }

func (t *Tracker) readRecords() []*Tree {
	var trees []*Tree
	files, _ := os.ReadDir(t.records) // no folder, no trees
	for _, file := range files {
		mark, ok := strings.CutSuffix(file.Name(), ".json")
		if !ok || mark == "" {
			continue
		}
		tr := &Tree{tracker: t, mark: mark}
		// If the file is damaged, its name still finds the marked processes.
		var r record
		if data, err := os.ReadFile(tr.recordPath()); err == nil && json.Unmarshal(data, &r) == nil && r.Boot == bootID() {
			tr.members, tr.spared = processes(r.Members), processes(r.Spared)
		}
		tr.spare, tr.container = r.Spare, r.Container
		trees = append(trees, tr)
	}
	return trees
}

func startTimes(set map[int]Process) map[int]int64 {
	times := map[int]int64{}
	for pid, p := range set {
		times[pid] = p.started
	}
	return times
}

func processes(times map[int]int64) map[int]Process {
	set := map[int]Process{}
	for pid, started := range times {
		set[pid] = Process{PID: pid, started: started}
	}
	return set
}
