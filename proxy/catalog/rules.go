package catalog

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpnap/proxy/environ"
)

// A rule refines an entry for the server's own arguments and its environment.
var rules = map[string]func(e *entry, args []string, env environ.Env){
	"filesystem":      filesystem,
	"login-in-memory": loginInMemory,
	"dotenv":          dotenv,
	"serena":          serena,
}

func filesystem(e *entry, folders []string, _ environ.Env) {
	if len(folders) > 0 && !slices.ContainsFunc(folders, isRelative) {
		e.Mode, e.Reason = "shared", "its folders are fixed"
		e.Note = "when shared, the folders in its command bound it; a client's roots no longer replace them"
	}
}

func loginInMemory(e *entry, _ []string, env environ.Env) {
	if env.Get(e.Credential) == "" {
		e.HoldsState = true
		e.Note = "without " + e.Credential + " its login lives in memory, so it is not stopped when idle"
	}
}

func dotenv(e *entry, _ []string, env environ.Env) {
	if env.Get(e.Credential) == "" {
		e.Mode, e.Reason = "project", "it reads its key from the folder's .env"
	}
}

// singleProject lists the contexts in which serena, given a project, offers no
// tool to switch to another.
var singleProject = strings.Fields(`claude-code ide-assistant ide vscode copilot-cli antigravity
	codebuddy grok junie jb-ai-assistant jb-copilot-plugin`)

func serena(e *entry, args []string, _ environ.Env) {
	project := flagValue(args, "--project")
	hasProject := project != "" || slices.Contains(args, "--project-from-cwd")
	switch {
	case !hasProject || !slices.Contains(singleProject, flagValue(args, "--context")):
		e.MayShare = true
		e.Note = "a stop forgets a project chosen at run time"
	case project == "" || isRelative(project):
		e.Mode, e.Reason = "project", "its project is the session's folder"
	default:
		e.Mode, e.Reason = "shared", "its project is pinned"
	}
}

func isRelative(path string) bool {
	return !filepath.IsAbs(path) && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~")
}

func flagValue(args []string, flag string) string {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, flag+"="); ok {
			return value
		}
		if arg == flag && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}
