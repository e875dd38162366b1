package cache

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	key   = Key{Recipe: "r", Path: "p", Program: "/bin/x", Build: "1", Credentials: "c"}
	entry = &Entry{
		Hello: Answer{Result: `{ "instructions":"<\u00e9é>", "n":1.0 }`},
		Lists: map[string]List{
			"tools/list":     {"": {Result: `{"tools":[],"nextCursor":"2"}`}, "2": {Result: `{"tools":[]}`}},
			"resources/list": {"": {Result: `{"resources":[{"uri":"db://private"}]}`}},
		},
	}
)

func filled(t *testing.T) Store {
	t.Helper()
	store := Store(t.TempDir())
	if err := store.Save(key, entry); err != nil {
		t.Fatal(err)
	}
	return store
}

func TestStandIns(t *testing.T) {
	store := filled(t)
	noResources := &Entry{Hello: entry.Hello, Lists: map[string]List{"tools/list": entry.Lists["tools/list"]}}
	for name, c := range map[string]struct {
		key  Key
		want *Entry
	}{
		"the same key":           {key, entry},
		"another PATH":           {Key{"r", "q", "/bin/x", "1", "c"}, entry},
		"another PATH's program": {Key{"r", "q", "/opt/x", "2", "c"}, entry},
		"other credentials":      {Key{"r", "p", "/bin/x", "1", "d"}, noResources},
		"an updated program":     {Key{"r", "p", "/bin/x", "2", "c"}, nil},
		"another recipe":         {Key{"s", "p", "/bin/x", "1", "c"}, nil},
	} {
		if diff := cmp.Diff(c.want, store.Load(c.key)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestDamageIsAMiss(t *testing.T) {
	store := filled(t)
	data, err := os.ReadFile(store.path(key))
	if err != nil {
		t.Fatal(err)
	}
	good := string(data)
	for _, bad := range []string{"", "{}", "null", good[:len(good)/2], strings.Replace(good, "1.0", "1..", 1), strings.Replace(good, `"version":1`, `"version":2`, 1)} {
		if err := os.WriteFile(store.path(key), []byte(bad), 0o600); err != nil {
			t.Fatal(err)
		}
		if store.Load(key) != nil {
			t.Errorf("loaded %q", bad)
		}
	}
}
