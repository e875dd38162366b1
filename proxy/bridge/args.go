package bridge

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"mcpnap/proxy/link"
)

// ParseArgs reads the bridge's arguments. The word before "--" is the name
// whatever it looks like, as names are the user's.
func ParseArgs(args []string) (h link.Hello, err error) {
	end := slices.Index(args, "--")
	if end < 1 || end == len(args)-1 || args[end-1] == "" || args[end+1] == "" {
		return h, errors.New("a name, then --, then a command are required")
	}
	h.Name, h.Argv = args[end-1], args[end+1:]
	for flags := args[:end-1]; len(flags) > 0; flags = flags[1:] {
		flag, value, joined := strings.Cut(flags[0], "=")
		if flag != "--mode" && flag != "--env" {
			return h, errors.New(strconv.Quote(flag) + " is not an option")
		}
		if !joined {
			if flags = flags[1:]; len(flags) == 0 {
				return h, errors.New(flag + " needs a value, and then a name")
			}
			value = flags[0]
		}
		switch {
		case flag == "--env" && strings.Contains(value, "="):
			return h, errors.New(`--env takes only a variable's name; its value belongs in the entry's "env"`)
		case flag == "--env":
			h.Declared = append(h.Declared, value)
		case value != "shared" && value != "project" && value != "isolated":
			return h, errors.New("mode " + strconv.Quote(value) + " is not shared, project or isolated")
		default:
			h.Mode = value
		}
	}
	return h, nil
}
