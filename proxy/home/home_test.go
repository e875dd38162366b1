package home

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestNamesNeverBecomePaths(t *testing.T) {
	dir, seen := Dir(t.TempDir()), map[string]bool{}
	for _, name := range []string{"my.server", "My_Server", "my_server", "R&D", "日本語", "../x", strings.Repeat("n", 999)} {
		path := dir.Log(name)
		if filepath.Dir(path) != dir.Path("logs") || seen[strings.ToLower(path)] {
			t.Errorf("log of %q is %s", name, path)
		}
		seen[strings.ToLower(path)] = true
		if err := WriteFile(path, nil); err != nil {
			t.Error(err)
		}
	}
}

func TestLongHomesGetShortSocketsOfTheirOwn(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("x", 120))
	a, errA := Dir(long + "a").Socket()
	b, errB := Dir(long + "b").Socket()
	if errA != nil || errB != nil || a == b || len(a) > maxSocketPath {
		t.Errorf("sockets %s (%v) and %s (%v)", a, errA, b, errB)
	}
}

func TestReplaceFollowsALink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	dir := Dir(t.TempDir())
	if err := WriteFile(dir.Path("target"), []byte("old")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("target", dir.Path("link")); err != nil {
		t.Fatal(err)
	}
	if err := WriteFile(dir.Path("link"), []byte("new")); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(dir.Path("target")); string(got) != "new" {
		t.Errorf("the target holds %q", got)
	}
}

func TestPruneKeepsTheNewest(t *testing.T) {
	dir := Dir(t.TempDir())
	for i, name := range []string{"b", "c", "a"} {
		if err := WriteFile(dir.Path(name), []byte("12345")); err != nil {
			t.Fatal(err)
		}
		when := time.Unix(int64(1e9+i), 0)
		if err := os.Chtimes(dir.Path(name), when, when); err != nil {
			t.Fatal(err)
		}
	}
	Prune(string(dir), 2, 100)
	if left, _ := os.ReadDir(string(dir)); len(left) != 2 || left[1].Name() != "c" {
		t.Errorf("by count, left %v", left)
	}
	Prune(string(dir), 2, 1)
	if left, _ := os.ReadDir(string(dir)); len(left) != 1 || left[0].Name() != "a" {
		t.Errorf("by size, left %v", left)
	}
}
