package catalog

import (
	"path"
	"slices"
	"strings"
)

// A run is a command with its launchers peeled off.
type run struct {
	names     []string // what the program may be listed as
	args      []string // its own arguments
	forwarded []string // variables that a container launcher passes in
}

// A launcher runs the program named by its first word that is none of these.
type launcher struct {
	verbs  string // subcommands and switches that do not start with a dash
	valued string // flags that take the next word
}

var (
	npmFlags = "-p --package --registry --cache --prefix --userconfig --loglevel"
	uvFlags  = `--from --with -w --with-editable --with-requirements --python -p --index --index-url -i
		--default-index --extra-index-url --directory --project --env-file --spec`
	launchers = map[string]launcher{
		"npx": {valued: npmFlags}, "bunx": {valued: npmFlags}, "pnpx": {valued: npmFlags},
		"npm": {"exec x", npmFlags}, "pnpm": {"dlx exec", npmFlags}, "yarn": {"dlx", npmFlags}, "bun": {"x run", npmFlags},
		"uvx": {valued: uvFlags}, "uv": {"tool run", uvFlags}, "pipx": {"run", uvFlags},
		"node": {valued: "-r --require --import"}, "python": {}, "python3": {},
		"cmd": {verbs: "/c /C /d /s"},
	}
	// Nearly every flag of "docker run" takes a value, so the others are listed.
	containerSwitches = strings.Fields("-i -t -it -ti -d -q --rm --init --interactive --tty --privileged --read-only --quiet")
)

func identify(argv []string) run {
	for len(argv) > 0 {
		name := Program(argv[0])
		if name == "docker" || name == "podman" {
			return identifyContainer(argv[1:])
		}
		l, ok := launchers[name]
		if !ok {
			return run{names: packageNames(argv[0]), args: argv[1:]}
		}
		argv = l.skip(argv[1:])
	}
	return run{}
}

func (l launcher) skip(args []string) []string {
	for len(args) > 0 {
		switch word := args[0]; {
		case slices.Contains(strings.Fields(l.valued), word):
			args = args[min(2, len(args)):]
		case strings.HasPrefix(word, "-") || slices.Contains(strings.Fields(l.verbs), word):
			args = args[1:]
		default:
			return args
		}
	}
	return nil
}

func identifyContainer(args []string) run {
	var r run
	start := slices.Index(args, "run")
	for i := start + 1; start >= 0 && i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		if !strings.HasPrefix(flag, "-") {
			image, _, _ := strings.Cut(args[i], "@")
			name, _, _ := strings.Cut(path.Base(image), ":")
			r.names, r.args = []string{name, path.Base(path.Dir(image)) + "/" + name}, args[i+1:]
			break
		}
		if !joined && !slices.Contains(containerSwitches, flag) && i+1 < len(args) {
			i++
			value = args[i]
		}
		if (flag == "-e" || flag == "--env") && !strings.Contains(value, "=") {
			r.forwarded = append(r.forwarded, value)
		}
	}
	return r
}

// Package returns the name of what argv runs, with its launchers peeled off.
func Package(argv []string) string {
	if names := identify(argv).names; len(names) > 0 {
		return names[0]
	}
	return ""
}

// Arguments returns the arguments of what argv runs, without those of its launchers.
func Arguments(argv []string) []string { return identify(argv).args }

// Program returns the name of the program at a path written for any system.
func Program(command string) string {
	name := path.Base(strings.ReplaceAll(command, `\`, "/"))
	if ext := path.Ext(name); slices.Contains([]string{".exe", ".cmd", ".bat"}, strings.ToLower(ext)) {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// packageNames reads a package specifier, a Python module or a path.
func packageNames(word string) []string {
	word = strings.ReplaceAll(word, `\`, "/")
	if at := strings.LastIndex(word, "node_modules/"); at >= 0 {
		word = strings.TrimPrefix(word[at+len("node_modules/"):], ".bin/")
		if !strings.HasPrefix(word, "@") {
			word, _, _ = strings.Cut(word, "/")
		}
	}
	scope := ""
	if strings.HasPrefix(word, "@") {
		scope, word, _ = strings.Cut(word, "/")
		scope += "/"
		word, _, _ = strings.Cut(word, "/")
	}
	name := Program(word)
	if version := strings.IndexAny(name, "@=<>~["); version >= 0 {
		name = name[:version]
	}
	return []string{scope + name, scope + strings.ReplaceAll(name, "_", "-")}
}
