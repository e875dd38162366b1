//go:build cgo || !darwin

package tray

import (
	"runtime"
	"strings"

	"fyne.io/systray"

	"mcpnap/app/control"
	"mcpnap/app/format"
)

// A menu is what systray shows. One goroutine owns it, as systray's setters race.
type menu struct {
	drawn model
	nodes []*node
}

type node struct {
	entry    *systray.MenuItem // nil for a separator
	label    string            // "" while it is hidden
	click    *control.Request
	children []*node
}

func (m *menu) draw(want model) {
	if len(want.items) != len(m.nodes) { // the rows have outgrown their slots
		for _, n := range m.nodes {
			n.remove()
		}
		systray.ResetMenu()
		m.nodes = nil
	}
	m.nodes = drawItems(nil, m.nodes, want.items)
	if want.icon != m.drawn.icon && runtime.GOOS == "windows" {
		systray.SetIcon(want.icon.ICO())
	} else if want.icon != m.drawn.icon {
		systray.SetTemplateIcon(want.icon.Template(), want.icon.PNG())
	}
	if want.tooltip != m.drawn.tooltip {
		systray.SetTooltip(want.tooltip)
	}
	if want.title != m.drawn.title && runtime.GOOS == "darwin" {
		systray.SetTitle(want.title)
	}
	m.drawn = want
}

// drawItems updates nodes in place, adds those that are missing and hides those
// left over. The model always has the same kind of item in one place.
func drawItems(parent *systray.MenuItem, nodes []*node, items []item) []*node {
	for i, it := range items {
		if i == len(nodes) {
			nodes = append(nodes, add(parent, it.kind))
		}
		nodes[i].update(it)
	}
	for _, n := range nodes[len(items):] {
		n.update(item{})
	}
	return nodes
}

// add returns a hidden node, as nothing may be clicked before it has its channel.
func add(parent *systray.MenuItem, k kind) *node {
	n := new(node)
	addSeparator, addPlain, addCheckbox := systray.AddSeparator, systray.AddMenuItem, systray.AddMenuItemCheckbox
	if parent != nil {
		addSeparator, addPlain, addCheckbox = parent.AddSeparator, parent.AddSubMenuItem, parent.AddSubMenuItemCheckbox
	}
	switch k {
	case separator:
		addSeparator()
		return n
	case checkbox:
		n.entry = addCheckbox("", "", false)
	case plain:
		n.entry = addPlain("", "")
	}
	n.entry.ClickedCh = make(chan struct{}, 1) // or a click while we draw is dropped
	n.entry.Hide()
	return n
}

// update leaves a hidden item alone, since on Windows any change shows it again.
func (n *node) update(it item) {
	label, was := escape(it.label, runtime.GOOS), n.label
	if label != "" && (was == "" || n.click == nil) && len(n.entry.ClickedCh) > 0 {
		<-n.entry.ClickedCh // it came just as the item went, and must not count now
	}
	if n.label, n.click = label, it.click; label == "" {
		if was != "" {
			n.entry.Hide()
		}
		return
	}
	if label != was {
		n.entry.SetTitle(label)
	}
	if was == "" {
		n.entry.Show()
	}
	if disabled := it.click == nil && it.children == nil; disabled && !n.entry.Disabled() {
		n.entry.Disable()
	} else if !disabled && n.entry.Disabled() {
		n.entry.Enable()
	}
	if it.checked && !n.entry.Checked() {
		n.entry.Check()
	} else if !it.checked && n.entry.Checked() {
		n.entry.Uncheck()
	}
	n.children = drawItems(n.entry, n.children, it.children)
}

func (n *node) remove() {
	for _, child := range n.children {
		child.remove()
	}
	if n.entry != nil {
		n.entry.ClickedCh = nil // Remove would close it under a click that is on its way
		n.entry.Remove()
	}
}

// clickable appends the visible nodes that do something.
func clickable(found, nodes []*node) []*node {
	for _, n := range nodes {
		if n.label != "" && n.click != nil {
			found = append(found, n)
		} else if n.label != "" {
			found = clickable(found, n.children)
		}
	}
	return found
}

// escape doubles the character that would mark an access key. Short also
// repairs invalid UTF-8, which would hang the whole menu over D-Bus.
func escape(label, system string) string {
	label = format.Short(label, maxLabel)
	switch system {
	case "darwin":
		return label
	case "windows":
		return strings.ReplaceAll(label, "&", "&&")
	}
	return strings.ReplaceAll(label, "_", "__")
}
