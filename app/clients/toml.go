package clients

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"mcpnap/app/jsonc"
	"mcpnap/proxy/wire"
)

// tomlSyntax edits TOML as text, since no encoder keeps comments and layout.
type tomlSyntax struct {
	text        string
	asJSON      string
	expressions []expression
}

// An expression is a table's header or an assignment.
type expression struct {
	path     []string
	whole    span
	lastKey  int  // where the last part of its key begins
	value    span // zero for a header
	words    []span
	isInline bool // within braces
}

func parseTOML(text string) (*tomlSyntax, error) {
	if err := jsonc.CheckUTF8(text); err != nil {
		return nil, err
	}
	data := []byte(strings.Replace(text, "\uFEFF", "   ", 1)) // of the same length, so that positions hold
	values := map[string]any{}
	err := toml.Unmarshal(data, &values)
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decodeErr.Position()
		return nil, fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	} else if err != nil {
		return nil, err
	}
	asJSON, err := json.Marshal(map[string]any{codex.table: values[codex.table], "projects": values["projects"]})
	t := &tomlSyntax{text: text, asJSON: string(asJSON)}

	var parser unstable.Parser
	var table []string
	for parser.Reset(data); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			t.add(table, node, false)
		} else {
			table = t.add(nil, node, false)
		}
	}
	return t, errors.Join(err, parser.Error())
}

func rawSpan(node *unstable.Node) span {
	return span{int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)}
}

// add records node and what it contains, and returns its path.
func (t *tomlSyntax) add(parent []string, node *unstable.Node, isInline bool) []string {
	x := expression{path: slices.Clone(parent), whole: rawSpan(node), isInline: isInline}
	var key span
	for parts := node.Key(); parts.Next(); {
		key = rawSpan(parts.Node())
		if x.path = append(x.path, string(parts.Node().Data)); len(x.path) == len(parent)+1 {
			x.whole.start = key.start
		}
	}
	x.lastKey = key.start
	if node.Kind != unstable.KeyValue {
		x.whole = span{len(strings.TrimRight(t.text[:x.whole.start], " \t[")), t.lineEnd(key.end)}
		t.expressions = append(t.expressions, x)
		return x.path
	}
	x.value = span{len(t.text) - len(strings.TrimLeft(t.text[key.end:], " \t=")), x.whole.end}
	for children := node.Value().Children(); children.Next(); {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			t.add(x.path, child, true)
		} else {
			x.words = append(x.words, rawSpan(child))
		}
	}
	t.expressions = append(t.expressions, x)
	return x.path
}

func (t *tomlSyntax) lineEnd(at int) int {
	if length := strings.IndexAny(t.text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(t.text)
}

func (t *tomlSyntax) newline() string {
	if strings.Contains(t.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (t *tomlSyntax) String() string { return t.text }

func (t *tomlSyntax) Get(path ...string) wire.Value { return wire.ValueOf(t.asJSON).Get(path...) }

func (t *tomlSyntax) find(path []string, key string) (found expression) {
	path = append(slices.Clone(path), key)
	if i := slices.IndexFunc(t.expressions, func(x expression) bool { return slices.Equal(x.path, path) }); i >= 0 {
		found = t.expressions[i]
	}
	return found
}

func (t *tomlSyntax) layout(path []string, _ wire.Value) layout {
	command, args := t.find(path, "command"), t.find(path, "args")
	l := layout{command: command.value, list: args.value, words: args.words, newArgsAt: command.value.end, newArgs: ", "}
	if !command.isInline {
		l.newArgsAt, l.newArgs = t.lineEnd(command.value.end), t.newline()
	}
	l.newArgs += t.text[command.whole.start:command.lastKey] + "args = "
	l.argsFollow = args.value.start > l.newArgsAt && t.text[l.newArgsAt:args.value.start] == l.newArgs
	return l
}

// Set appends a table that holds the value. That is not valid everywhere, such
// as within a table that the file already has.
func (t *tomlSyntax) Set(value string, path ...string) error {
	var decoded any
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	if err := decoder.Decode(&decoded); err != nil {
		return err
	}
	if _, isTable := decoded.(map[string]any); !isTable {
		path, decoded = path[:len(path)-1], map[string]any{path[len(path)-1]: decoded}
	}
	var body strings.Builder
	if err := toml.NewEncoder(&body).SetTablesInline(true).SetMarshalJSONNumbers(true).Encode(decoded); err != nil {
		return err
	}
	keys := slices.Clone(path)
	for i, key := range keys {
		if key == "" || strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
			keys[i] = jsonc.Encode(key)
		}
	}
	table := strings.ReplaceAll("\n\n["+strings.Join(keys, ".")+"]\n"+strings.TrimSpace(body.String()), "\n", t.newline())
	end := len(strings.TrimRight(t.text, "\r\n"))
	edited, err := parseTOML(t.text[:end] + table + t.text[end:])
	if err != nil {
		return fmt.Errorf("%s is written in a way that cannot be edited safely", strings.Join(path, "."))
	}
	*t = *edited
	return nil
}

// Delete removes the lines of all that lies at path. A member within braces stays.
func (t *tomlSyntax) Delete(path ...string) {
	text := t.text
	for _, x := range slices.Backward(t.expressions) {
		if x.isInline || len(x.path) < len(path) || !slices.Equal(x.path[:len(path)], path) {
			continue
		}
		start := len(strings.TrimRight(text[:x.whole.start], " \t"))
		text = strings.TrimRight(text[:start], "\r\n") + text[t.lineEnd(x.whole.end):]
	}
	if edited, err := parseTOML(text); err == nil {
		*t = *edited
	}
}
