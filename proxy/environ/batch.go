package environ

import (
	"errors"
	"path/filepath"
	"strings"
)

// IsBatchFile reports whether Windows runs path through cmd.exe, as it does npx.cmd.
func IsBatchFile(path string) bool {
	ext := strings.ToLower(filepath.Ext(path))
	return ext == ".cmd" || ext == ".bat"
}

// BatchCommandLine returns the cmd.exe command line that runs the batch file
// argv[0] so that the program it wraps receives argv[1:] unchanged.
//
// Inside quotes cmd.exe leaves & | < > ^ alone, and a doubled quote keeps it
// inside them. It still expands %NAME% there, so each percent sign is followed
// by an empty slice of %cd%, which leaves no name between two of them.
func BatchCommandLine(argv []string) (string, error) {
	words := make([]string, len(argv))
	for i, arg := range argv {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New("a batch file cannot be given an argument with a line break")
		}
		var word strings.Builder
		slashes := 0 // the C runtime halves those that come before a quote
		for _, r := range arg {
			switch r {
			case '"':
				word.WriteString(strings.Repeat(`\`, slashes) + `""`)
			case '%':
				word.WriteString("%%cd:~,%")
			default:
				word.WriteRune(r)
			}
			if slashes++; r != '\\' {
				slashes = 0
			}
		}
		words[i] = `"` + word.String() + strings.Repeat(`\`, slashes) + `"`
	}
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}
