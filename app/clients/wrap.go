package clients

import (
	"fmt"
	"slices"
	"strings"

	"mcpnap/app/jsonc"
	"mcpnap/proxy/wire"
)

type span struct{ start, end int }

// A layout is where an entry's command lies in the text.
type layout struct {
	command span   // zero if the command is the first of the words
	list    span   // with its brackets; zero if there is none
	words   []span // in the list

	// A list that is missing would be written at newArgsAt, after newArgs.
	newArgsAt  int
	newArgs    string
	argsFollow bool // the list is where a missing one would be written
}

type splice struct {
	span
	text string
}

// Wrap puts the chosen entries behind the bridge. For those that are already,
// it only corrects the bridge's path.
func (d *Document) Wrap(bridge string, chosen func(Entry) bool) error {
	return d.rewrite(chosen, bridge, func(e Entry, l layout) []splice { return l.wrap(d.String(), e, jsonc.Encode(bridge)) })
}

// Unwrap is the inverse of Wrap. It needs nothing but the entries as they now are.
func (d *Document) Unwrap(chosen func(Entry) bool) error {
	managed := func(e Entry) bool { return e.Bridge != "" && chosen(e) }
	return d.rewrite(managed, "", func(e Entry, l layout) []splice { return l.unwrap(d.String(), e.words-len(e.Argv)) })
}

// rewrite applies the splices of each chosen entry, and checks that it then
// runs the same command, through bridge.
func (d *Document) rewrite(chosen func(Entry) bool, bridge string, change func(Entry, layout) []splice) error {
	var splices []splice
	var want []Entry
	d.eachEntry(func(e Entry, v wire.Value) {
		if e.Argv != nil && chosen(e) {
			splices, want = append(splices, change(e, d.layout(e.Path, v))...), append(want, e)
		}
	})
	if len(want) == 0 {
		return nil
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return a.start - b.start })
	var text strings.Builder
	old, at := d.String(), 0
	for _, s := range splices {
		text.WriteString(old[at:s.start])
		text.WriteString(s.text)
		at = s.end
	}
	text.WriteString(old[at:])

	var got []Entry
	if d.reset(text.String()) == nil {
		got = d.Entries()
	}
	for _, e := range want {
		if !slices.ContainsFunc(got, func(now Entry) bool { return now.Same(e) && now.Bridge == bridge }) {
			return fmt.Errorf("the entry %q is written in a way that cannot be edited safely", e.Name)
		}
	}
	return nil
}

func (l layout) wrap(text string, e Entry, bridge string) []splice {
	command := l.command
	if command == (span{}) {
		command = l.words[0]
	}
	if e.Bridge != "" {
		return []splice{{command, bridge}}
	}
	var words []string
	for _, word := range e.bridgeArgs() {
		words = append(words, jsonc.Encode(word))
	}
	words = append(words, text[command.start:command.end])

	// A space before the bracket tells a list that was empty from one that was missing.
	insert := func(at int, text string) splice { return splice{span{at, at}, text} }
	switch {
	case l.list == span{}:
		return []splice{{command, bridge}, insert(l.newArgsAt, l.newArgs+"["+strings.Join(words, ", ")+"]")}
	case len(l.words) == 0:
		return []splice{{command, bridge}, insert(l.list.start+1, strings.Join(words, ", ")+" ")}
	}
	first := l.words[0].start
	separator := "," + gapBefore(text, first)
	if l.command == (span{}) {
		return []splice{{command, bridge + separator + strings.Join(words, separator)}}
	}
	return []splice{{command, bridge}, insert(first, strings.Join(words, separator)+separator)}
}

// gapBefore returns the line break and indentation of a word that begins its
// line, and otherwise a space.
func gapBefore(text string, at int) string {
	before := strings.TrimRight(text[:at], " \t")
	if rest, ok := strings.CutSuffix(before, "\n"); ok {
		return text[len(strings.TrimSuffix(rest, "\r")):at]
	}
	return " "
}

// unwrap drops the first n words of the command, counting the bridge.
func (l layout) unwrap(text string, n int) []splice {
	if l.command == (span{}) {
		return []splice{{span{l.words[0].start, l.words[n].start}, ""}}
	}
	own := l.words[n-1]
	drop := span{l.list.start + 1, own.end}
	switch rest := text[own.end : l.list.end-1]; {
	case n < len(l.words):
		drop = span{l.words[0].start, l.words[n].start}
	case rest == "" && l.argsFollow:
		drop = span{l.newArgsAt, l.list.end}
	case strings.HasPrefix(rest, " ") && !strings.HasPrefix(strings.TrimSpace(rest), ","):
		drop.end++
	default: // the client has laid the list out anew
		drop.end = l.list.end - 1
	}
	return []splice{{l.command, text[own.start:own.end]}, {drop, ""}}
}
