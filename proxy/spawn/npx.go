package spawn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/cache"
	"mcpnap/proxy/catalog"
	"mcpnap/proxy/home"
)

// npx stays as the parent of what it launches, and often outweighs it. So it is
// asked once a day to install the package and report its PATH, and the
// package's program is then run directly.

const (
	resolutionVersion = 1
	resolutionLife    = 24 * time.Hour
	maxResolutions    = 500
	// report is for node. It has no space or quote, which a shell in between could mangle.
	report = "process.env.npm_config_global_prefix+require(`os`).EOL+process.env.PATH"
)

// An npxCall is a command of the form npx [-y] PACKAGE ARG...
type npxCall struct {
	launcher   []string
	spec, name string // with and without a version
	args       []string
}

var registryPackage = regexp.MustCompile(`^((?:@[\w.-]+/)?\w[\w.-]*)(?:@[\w.^~*+-]+)?$`)

func parseNpx(argv []string) (call npxCall, ok bool) {
	at := 1
	if len(argv) > at && (argv[at] == "-y" || argv[at] == "--yes") {
		at++
	}
	if catalog.Program(argv[0]) != "npx" || len(argv) <= at {
		return call, false
	}
	match := registryPackage.FindStringSubmatch(argv[at])
	if match == nil {
		return call, false
	}
	return npxCall{argv[:at], argv[at], match[1], argv[at+1:]}, true
}

// A resolution is what npx would run.
type resolution struct {
	Version int      `json:"version"`
	Program string   `json:"program"`
	Folders []string `json:"folders"` // that it puts before the PATH
}

// withoutNpx returns the command that c amounts to. An error is a doubt.
func (s *Spawner) withoutNpx(ctx context.Context, c proxy.Command, call npxCall, log *log) (proxy.Command, error) {
	npx, err := c.Env.LookPath(c.Argv[0], c.Dir)
	if err != nil {
		return c, err
	}
	// Two installs of one package would write into the same folder.
	turn, _ := s.installs.LoadOrStore(call.spec, make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
		defer func() { <-turn.(chan struct{}) }()
	case <-ctx.Done():
		return c, ctx.Err()
	}

	npx, _ = filepath.EvalSymlinks(npx) // it was just found
	settings := c.Env.Keep(func(name string) bool {
		return name == "HOME" || strings.HasPrefix(strings.ToLower(name), "npm_config_")
	})
	file := filepath.Join(s.resolutions, cache.Digest(npx, call.spec, c.Dir, cache.Digest(slices.Sorted(slices.Values(settings))...))+".json")
	r, ok := loadResolution(file, c.ResolveAfter)
	if !ok {
		if r, err = s.resolve(ctx, c, call, log); err != nil {
			return c, err
		}
		data, _ := json.Marshal(r)     // it holds only strings
		_ = home.WriteFile(file, data) // without it, the next start asks again
		home.Prune(s.resolutions, maxResolutions, 1<<20)
	}
	c.Argv = append([]string{r.Program}, call.args...)
	c.Env = c.Env.With("PATH", strings.Join(append(r.Folders, c.Env.Get("PATH")), string(filepath.ListSeparator)))
	return c, nil
}

func loadResolution(file string, after time.Time) (r resolution, ok bool) {
	info, err := os.Stat(file)
	if err != nil || time.Since(info.ModTime()) > resolutionLife || info.ModTime().Before(after) {
		return r, false
	}
	data, _ := os.ReadFile(file) // unreadable is damaged
	if json.Unmarshal(data, &r) != nil || r.Version != resolutionVersion {
		return r, false
	}
	_, err = os.Stat(r.Program) // npm's cache may have been cleaned
	return r, err == nil
}

func (s *Spawner) resolve(ctx context.Context, c proxy.Command, call npxCall, log *log) (r resolution, err error) {
	c.Argv = slices.Concat(call.launcher, []string{"--package", call.spec, "--", "node", "-p", report})
	log.note("asking npx to install and resolve " + call.spec)
	tree, err := s.startTree(c)
	if err != nil {
		return r, err
	}
	defer tree.Stop()
	defer context.AfterFunc(ctx, tree.Stop)()
	go log.drain(tree.Stderr())
	output, _ := io.ReadAll(io.LimitReader(tree.Stdout(), 1<<20)) // what is missing shows below
	prefix, npxPath, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	added, ok := strings.CutSuffix(npxPath, string(filepath.ListSeparator)+c.Env.Get("PATH"))
	if !ok {
		return r, errors.New("it did not report its PATH")
	}
	r = resolution{Version: resolutionVersion, Folders: filepath.SplitList(added)}
	r.Program, err = programOf(call, r.Folders, strings.TrimSpace(prefix), c.Dir)
	return r, err
}

// programOf finds the package's program among the folders of npx's PATH.
func programOf(call npxCall, folders []string, globalPrefix, dir string) (program string, err error) {
	// Asked for a bare name, npx would prefer each of these to the package that it has just reported.
	rivals := []string{
		filepath.Join(globalPrefix, "lib", "node_modules", call.name), filepath.Join(globalPrefix, "node_modules", call.name),
		filepath.Join(globalPrefix, "bin", call.spec), filepath.Join(globalPrefix, call.spec),
	}
	if readManifest(dir).programs()[call.spec] != "" {
		return "", fmt.Errorf("the folder's own package has a program named %s", call.spec)
	}
	for _, folder := range folders {
		m := readManifest(filepath.Join(filepath.Dir(folder), call.name))
		if name := m.program(); m.Name == call.name && name != "" && program == "" {
			program = filepath.Join(folder, name)
		}
		if rival := filepath.Join(folder, call.spec); rival != program {
			rivals = append(rivals, rival)
		}
	}
	for _, rival := range rivals {
		if _, err := os.Stat(rival); err == nil {
			return "", fmt.Errorf("it might prefer %s", rival)
		}
	}
	if program == "" {
		return "", fmt.Errorf("it is not clear which program %s has", call.name)
	}
	return program, nil
}

// A manifest is a package.json.
type manifest struct {
	Name string          `json:"name"`
	Bin  json.RawMessage `json:"bin"`
}

func readManifest(dir string) (m manifest) {
	data, _ := os.ReadFile(filepath.Join(dir, "package.json"))
	_ = json.Unmarshal(data, &m) // no manifest, no programs
	return m
}

func (m manifest) programs() (files map[string]string) {
	var only string
	if json.Unmarshal(m.Bin, &only) == nil {
		return map[string]string{path.Base(m.Name): only}
	}
	_ = json.Unmarshal(m.Bin, &files)
	return files
}

// program follows npm: the only one, or else the one named like the package.
func (m manifest) program() string {
	files := m.programs()
	if len(slices.Compact(slices.Sorted(maps.Values(files)))) == 1 {
		return slices.Min(slices.Collect(maps.Keys(files)))
	}
	if name := path.Base(m.Name); files[name] != "" {
		return name
	}
	return ""
}
