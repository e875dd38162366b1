package httpfront

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"mcpnap/proxy/wire"
)

// namedBy gives the parameter that Mcp-Name repeats.
var namedBy = map[string]string{"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}

// checkHeaders verifies that a modern request's headers repeat its body. The
// server behind us reads stdio, and never sees them.
func checkHeaders(h http.Header, m wire.Message, schemaOf func(tool string) wire.Value) error {
	err := cmp.Or(
		checkHeader(h, versionHeader, m.Params.Get("_meta", wire.MetaVersion)),
		checkHeader(h, "Mcp-Method", wire.ValueOf(wire.Quote(m.Method))),
	)
	if err != nil || namedBy[m.Method] == "" {
		return err
	}
	name := m.Params.Get(namedBy[m.Method])
	if err := checkHeader(h, "Mcp-Name", name); err != nil || m.Method != "tools/call" {
		return err
	}
	return checkParams(h, schemaOf(name.String()), m.Params, "arguments")
}

// checkParams follows the properties of a schema, which describes parent[key].
func checkParams(h http.Header, schema, parent wire.Value, key string) error {
	if !schema.Exists() {
		return nil
	}
	value := parent.Get(key)
	if header := schema.Get("x-mcp-header").String(); header != "" {
		return checkHeader(h, "Mcp-Param-"+header, value)
	}
	for name, property := range schema.Get("properties").Members {
		if err := checkParams(h, property, value, name); err != nil {
			return err
		}
	}
	return nil
}

func checkHeader(h http.Header, name string, want wire.Value) error {
	values := h.Values(name)
	if absent := !want.Exists() || want.Raw == "null"; absent && len(values) == 0 {
		return nil
	} else if len(values) != 1 {
		return fmt.Errorf("the request needs one %s header", name)
	}
	got, ok := decodeHeader(values[0])
	number, notNumber := strconv.ParseFloat(got, 64)
	switch {
	case !ok:
		return fmt.Errorf("the %s header is neither ASCII nor valid Base64", name)
	case want.IsString() && got == want.String(), !want.IsString() && (got == want.Raw || notNumber == nil && want.Exists() && number == want.Float()):
		return nil
	}
	return fmt.Errorf("the %s header does not match the body", name)
}

func decodeHeader(value string) (string, bool) {
	encoded, hasPrefix := strings.CutPrefix(value, "=?base64?")
	if encoded, hasSuffix := strings.CutSuffix(encoded, "?="); hasPrefix && hasSuffix {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		return string(decoded), err == nil
	}
	return value, !strings.ContainsFunc(value, func(r rune) bool { return r > '~' })
}
