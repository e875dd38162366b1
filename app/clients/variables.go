package clients

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"mcpnap/proxy/environ"
)

// variables is how a client refers to its environment in an entry. The files
// keep their references; they are expanded only to start a server as the
// client would.
type variables struct {
	reference *regexp.Regexp // its groups are the name, in any number of spellings, and last the default
	keepUnset bool           // a reference to an unset variable stays as it is
}

var (
	literal   = &variables{}
	braces    = &variables{regexp.MustCompile(`\$\{(\w+)(?::-([^}]*))?\}`), true}
	dollars   = &variables{regexp.MustCompile(`\$(\w+)|\$\{(\w+)(?::-([^}]*))?\}`), true}
	envBraces = &variables{regexp.MustCompile(`\{env:([^}]+)\}|\{(file:[^}]+)\}()`), false}
	editor    = &variables{regexp.MustCompile(`\$\{(?:env:)?([^}]+)\}()`), false}
)

func (v *variables) in(text string) bool { return v.reference != nil && v.reference.MatchString(text) }

// An expansion replaces references, and remembers one that only the client can.
type expansion struct {
	*variables
	env environ.Env
	dir string
	err error
}

func (x *expansion) expand(text string) string {
	if !x.in(text) {
		return text
	}
	return x.reference.ReplaceAllStringFunc(text, func(reference string) string {
		groups := x.reference.FindStringSubmatch(reference)[1:]
		name, fallback := cmp.Or(groups[:len(groups)-1]...), groups[len(groups)-1]
		value := cmp.Or(x.lookup(name), fallback)
		switch {
		case strings.Contains(name, ":"):
			x.err = fmt.Errorf("only its client can fill in %s", reference)
		case value == "" && x.keepUnset && !strings.Contains(reference, ":-"):
			return reference
		}
		return value
	})
}

func (x *expansion) lookup(name string) string {
	switch name {
	case "workspaceFolder":
		return x.dir
	case "workspaceFolderBasename":
		return filepath.Base(x.dir)
	case "userHome":
		return x.env.Home()
	case "pathSeparator", "/":
		return string(filepath.Separator)
	}
	return x.env.Get(name)
}
