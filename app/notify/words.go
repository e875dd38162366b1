package notify

import (
	"mcpnap/app/format"
	"mcpnap/proxy"
)

// sentences returns one for each kind among the events.
func sentences(events []proxy.Event) (texts []string) {
	for _, kind := range []proxy.EventKind{proxy.Failed, proxy.Ready, proxy.Slow} {
		var names []string
		var last proxy.Event
		for _, e := range events {
			if e.Kind == kind {
				names, last = append(names, format.Short(e.Server, 40)), e
			}
		}
		if len(names) > 0 {
			texts = append(texts, format.Some(names)+predicate(last, len(names) > 1))
		}
	}
	return texts
}

func predicate(e proxy.Event, several bool) string {
	switch {
	case e.Kind == proxy.Failed:
		return " failed to start; the menu shows why"
	case e.Kind == proxy.Ready && several:
		return " are ready"
	case e.Kind == proxy.Ready:
		return " is ready after " + format.Clock(e.Took)
	case several:
		return " are starting"
	case e.Took > 0:
		return " is starting; last time it took " + format.Clock(e.Took)
	}
	return " is starting; a first start can take a while"
}
