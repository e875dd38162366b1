package proxy

import (
	"maps"
	"slices"
	"strings"

	"mcpnap/proxy/environ"
)

// differences explains why sessions, or instances that outlive theirs, do not
// share. What the mode itself keeps apart needs no explaining.
func (s *server) differences() (reasons, variables []string) {
	type sample struct {
		place    *placement
		declared []string
	}
	samples := map[instanceKey]sample{}
	for _, sess := range s.sessions {
		if b := sess.binding(); b != nil && b.place.mode != Isolated {
			samples[b.key] = sample{b.place, sess.recipe.launch.Declared}
		}
	}
	for key, in := range s.current {
		if in.owner == nil && !in.outdated && in.wanted {
			samples[key] = sample{in.place, in.recipe.launch.Declared}
		}
	}

	found := map[string]bool{} // whether ignoring it would be allowed
	firstIn := map[string]instanceKey{}
	for _, key := range slices.SortedFunc(maps.Keys(samples), func(a, b instanceKey) int { return strings.Compare(a.family+a.protocol, b.family+b.protocol) }) {
		this, group := samples[key], samples[key].place.command.Dir+key.scope
		firstKey, ok := firstIn[group]
		if !ok {
			firstIn[group] = key
			continue
		}
		first := samples[firstKey]
		if key.protocol != firstKey.protocol {
			found["client protocol"] = false
		}
		for _, name := range environ.Differences(first.place.compared, this.place.compared) {
			found[name] = !environ.IsCredential(name) && !slices.Contains(first.declared, name) && !slices.Contains(this.declared, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if reasons = append(reasons, name); found[name] {
			variables = append(variables, name)
		}
	}
	return reasons, variables
}
