package clients

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpnap/app/jsonc"
	"mcpnap/proxy/wire"
)

// syntax is JSON or TOML. Values go in and come out as JSON.
type syntax interface {
	Get(path ...string) wire.Value
	Set(value string, path ...string) error
	Delete(path ...string)
	String() string
	// layout locates the command of the entry v, which lies at path.
	layout(path []string, v wire.Value) layout
}

// A Document is the text of a File.
type Document struct {
	syntax
	file File
}

func parse(file File, text string) (*Document, error) {
	d := &Document{file: file}
	return d, d.reset(text)
}

func (d *Document) reset(text string) (err error) {
	if filepath.Ext(d.file.Path) == ".toml" {
		d.syntax, err = parseTOML(text)
		return err
	}
	if strings.Trim(text, "\uFEFF \t\r\n") == "" {
		text = "{}"
	}
	doc, err := jsonc.Parse(text)
	d.syntax = jsonSyntax{doc}
	return err
}

// Entries returns the servers of the document in their order.
func (d *Document) Entries() (entries []Entry) {
	d.eachEntry(func(e Entry, _ wire.Value) { entries = append(entries, e) })
	return entries
}

// eachEntry reads the text once, as Claude Code's may be tens of megabytes.
func (d *Document) eachEntry(visit func(Entry, wire.Value)) {
	table := func(servers wire.Value, adjust func(*Entry), path ...string) {
		for name, v := range servers.Members {
			if start, _ := v.Span(); v.IsObject() && isLast(servers, name, start) {
				e := newEntry(d.file, append(slices.Clone(path), strings.Clone(name)), v)
				adjust(&e)
				visit(e, v)
			}
		}
	}
	client, asIs := d.file.Client, func(*Entry) {}
	for key, member := range d.Get().Members {
		switch key := strings.Clone(key); {
		case key == client.table, key == "mcpServers" && client.Is(Own):
			table(member, asIs, key)
		case key == "projects" && client.Is(ClaudeCode) && d.file.Project == "":
			for folder, project := range member.Members {
				folder := strings.Clone(folder)
				table(jsonc.Get(project, client.table), func(e *Entry) {
					e.Project = filepath.FromSlash(folder)
					e.Disabled = e.Disabled || slices.Contains(Strings(project.Get("disabledMcpServers")), e.Name)
				}, key, folder, client.table)
			}
		case d.file.Plugin && member.Get("command").Exists(): // a plugin may leave out the table
			visit(newEntry(d.file, []string{key}, member), member)
		}
	}
}

// isLast reports whether the member at start is the last of its name, which is the one that counts.
func isLast(object wire.Value, name string, start int) bool {
	last, _ := jsonc.Get(object, name).Span()
	return last == start
}

// Strings returns the texts of a JSON array.
func Strings(list wire.Value) []string {
	texts := []string{}
	for _, item := range list.Items() {
		texts = append(texts, strings.Clone(item.String()))
	}
	return texts
}

// Within runs edit on the object at path, to which the paths that edit uses are
// then relative. In a large file, that is much faster than edits from the root.
func (d *Document) Within(path []string, edit func(*Document) error) error {
	whole, _ := d.syntax.(jsonSyntax)
	return whole.Within(path, func(part *jsonc.Doc) error { return edit(&Document{jsonSyntax{part}, d.file}) })
}

type jsonSyntax struct{ *jsonc.Doc }

func spanOf(v wire.Value) span {
	start, end := v.Span()
	return span{start, end}
}

func (j jsonSyntax) layout(_ []string, v wire.Value) (l layout) {
	list := jsonc.Get(v, "command")
	if list.IsString() {
		l.command, list = spanOf(list), jsonc.Get(v, "args")
		l.newArgsAt, l.newArgs = l.command.end, `, "args": `
		if l.list = spanOf(list); l.list.start > l.newArgsAt {
			between := strings.Join(strings.Fields(j.String()[l.newArgsAt:l.list.start]), "")
			l.argsFollow = between == `,"args":`
		}
	}
	l.list = spanOf(list)
	for _, word := range list.Items() {
		l.words = append(l.words, spanOf(word))
	}
	return l
}
