package app

import (
	"fmt"
	"log/slog"

	"mcpnap/app/config"
	"mcpnap/app/control"
	"mcpnap/app/format"
)

// pressure gives memory back when there is too little.
type pressure struct {
	announced bool // since there was last enough
}

// relieve has reclaim free what is over the limits, and returns what to tell the user, if anything.
func (p *pressure) relieve(c config.Config, used uint64, system control.Memory, reclaim func(want uint64) ([]string, uint64)) string {
	var want uint64
	var why string
	if c.MemoryBudget > 0 && used > c.MemoryBudget {
		want, why = used-c.MemoryBudget, "Servers were past memory_budget"
	}
	low, available := system.Total/10, system.Available
	if system.Critical {
		available = 0
	}
	if c.LowMemoryStop && available+want < low {
		want, why = low-available, "The system was low on memory"
	}
	if want == 0 {
		p.announced = false
		return ""
	}
	names, freed := reclaim(want)
	if len(names) == 0 {
		return ""
	}
	text := fmt.Sprintf("%s; stopping %s freed %s", why, format.Text(format.Some(names)), format.Bytes(freed))
	if slog.Info(text); p.announced {
		return ""
	}
	p.announced = true
	return text
}
