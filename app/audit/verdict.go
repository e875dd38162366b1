package audit

import (
	"cmp"
	"slices"
	"time"

	"mcpnap/app/manage"
	"mcpnap/proxy"
)

// unusedAfter is how long a managed server may go uncalled before we suggest removing it.
const unusedAfter = 30 * 24 * time.Hour

// A Verdict is the advice on one configured server.
type Verdict struct {
	Name    string   `json:"name"`
	Clients []string `json:"clients"`
	Managed bool     `json:"managed"`
	Advice  string   `json:"verdict"` // "remove", "share" or "isolate"
	Reason  string   `json:"reason"`
	// Footprint is of its running copies, or else of one when it last ran.
	Footprint uint64 `json:"footprint_bytes"`
}

func verdicts(in Input, running []Server) []Verdict {
	all, index := []Verdict{}, map[string]int{}
	for _, step := range in.Plan.Steps {
		if step.Entry.Argv == nil || step.Entry.Disabled {
			continue
		}
		id := step.Launch.ID()
		if _, seen := index[id]; !seen {
			var record proxy.Record
			if i := slices.IndexFunc(in.Records, func(r proxy.Record) bool { return r.ID == id }); i >= 0 {
				record = in.Records[i]
			}
			v := Verdict{Name: step.Entry.Name}
			v.Advice, v.Reason = advise(in, step, record)
			for _, server := range running {
				if server.Name == v.Name {
					v.Footprint += server.Footprint
				}
			}
			v.Footprint = cmp.Or(v.Footprint, record.Footprint)
			index[id], all = len(all), append(all, v)
		}
		v := &all[index[id]]
		v.Managed = v.Managed || step.Kind == manage.Managed
		if client := step.Entry.File.Client.Name; !slices.Contains(v.Clients, client) {
			v.Clients = append(v.Clients, client)
		}
	}
	slices.SortStableFunc(all, func(a, b Verdict) int { return cmp.Compare(b.Footprint, a.Footprint) })
	return all
}

func advise(in Input, step manage.Step, record proxy.Record) (advice, reason string) {
	facts := step.Facts
	_, cliErr := in.Env.LookPath(facts.CLI, "")
	hasCLI := facts.CLI != "" && cliErr == nil
	switch {
	case facts.Outdated != "" && hasCLI:
		return "remove", facts.Outdated + ", and " + facts.CLI + " on your PATH does the job"
	case facts.Outdated != "":
		return "remove", facts.Outdated
	case hasCLI:
		return "remove", facts.CLI + " on your PATH does the job"
	case step.Kind == manage.Managed && record.ID != "" && min(time.Since(record.FirstSeen), time.Since(record.LastCall)) > unusedAfter:
		return "remove", "not called for 30 days"
	}
	advice, reason = "share", step.Reason
	switch step.Mode {
	case proxy.Isolated:
		advice = "isolate"
	case proxy.Project:
		reason = "per project: " + reason
	}
	if facts.Hint != "" {
		reason += "; " + facts.Hint
	}
	return advice, reason
}
