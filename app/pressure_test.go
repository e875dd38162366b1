package app

import (
	"testing"

	"mcpnap/app/config"
	"mcpnap/app/control"
)

func TestPressureFreesTheExcessAndSaysSoOnce(t *testing.T) {
	const gb = 1e9
	limits := config.Config{MemoryBudget: 8 * gb, LowMemoryStop: true}
	var p pressure
	for i, step := range []struct {
		limits                config.Config
		used, available, want uint64
		says                  string
	}{
		{limits, 8 * gb, 10 * gb, 0, ""},
		{limits, 9 * gb, 50 * gb, 1 * gb, "Servers were past memory_budget; stopping serena freed 1.0 GB"},
		{limits, 9 * gb, 7 * gb, 3 * gb, ""},
		{config.Config{}, 90 * gb, 1 * gb, 0, ""},
		{limits, 1 * gb, 8 * gb, 2 * gb, "The system was low on memory; stopping serena freed 2.0 GB"},
	} {
		var asked uint64
		says := p.relieve(step.limits, step.used, control.Memory{Total: 100 * gb, Available: step.available}, func(want uint64) ([]string, uint64) {
			asked = want
			return []string{"serena"}, want
		})
		if asked != step.want || says != step.says {
			t.Errorf("step %d: asked for %d and said %q; want %d and %q", i, asked, says, step.want, step.says)
		}
	}
}

func TestTheSystemsOwnAlarmCountsAsLowMemory(t *testing.T) {
	var asked uint64
	new(pressure).relieve(config.Config{LowMemoryStop: true}, 0, control.Memory{Total: 100, Available: 30, Critical: true}, func(want uint64) ([]string, uint64) {
		asked = want
		return nil, 0
	})
	if asked != 10 {
		t.Errorf("asked for %d, want a tenth of the memory", asked)
	}
}
