package environ

import "strings"

// Variables that differ between terminals or client sessions and mean nothing
// to a server. In doubt, a variable is not noise: that costs a second process,
// while the opposite mistake is a silent bug.
var (
	noiseNames = set(`_ PWD OLDPWD SHLVL TERM TERMINFO TERMINFO_DIRS TERMCAP TERMINAL_EMULATOR COLORTERM COLORFGBG
		COLUMNS LINES WINDOWID STY WINDOW TMUX ZELLIJ GPG_TTY SSH_TTY SSH_CLIENT SSH_CONNECTION
		CLAUDECODE AI_AGENT AGENT OPENCODE OPENCODE_PID GEMINI_CLI FNM_MULTISHELL_PATH
		SECURITYSESSIONID LaunchInstanceID XDG_SESSION_ID XDG_ACTIVATION_TOKEN DESKTOP_STARTUP_ID
		INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID SHELL_SESSION_ID MCPNAP_TREE
		STARSHIP_SESSION_KEY KITTY_PUBLIC_KEY CLAUDE_CODE_MESSAGING_TOKEN VSCODE_GIT_IPC_AUTH_TOKEN`)
	noisePrefixes = strings.Fields(`TERM_ TMUX_ ZELLIJ_ ITERM_ LC_TERMINAL KITTY_ WEZTERM_ ALACRITTY_ GHOSTTY_ WARP_
		KONSOLE_ GNOME_TERMINAL_ VTE_ WT_ VSCODE_ STARSHIP_ ATUIN_ P9K_ _P9K_ __MISE_ DIRENV_ XPC_ __CF CLAUDE_CODE_`)
)

func set(words string) map[string]bool {
	m := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		m[word] = true
	}
	return m
}

// IsNoise reports whether a variable only tells sessions apart.
// A credential is noise only by its exact name, never by a prefix.
func IsNoise(name string) bool {
	if noiseNames[name] || strings.HasSuffix(name, "_TTY") {
		return true
	}
	for _, prefix := range noisePrefixes {
		if strings.HasPrefix(name, prefix) {
			return !IsCredential(name)
		}
	}
	return false
}
