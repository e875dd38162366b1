// Package format words sizes, times and states the same way for the menu, the
// notifications and the commands.
package format

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Bytes returns a size such as "61 MB".
func Bytes(n uint64) string { return humanize.Bytes(n) }

// Size is Bytes for a figure that may be unknown.
func Size(n *uint64) string {
	if n == nil {
		return "size unknown"
	}
	return Bytes(*n)
}

// Clock returns a duration as a stopwatch shows it: "1:25".
func Clock(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

// Span returns a duration to the second only when it is short.
func Span(d time.Duration) string {
	switch minutes := int((d + time.Minute - 1) / time.Minute); {
	case d <= time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case minutes < 60:
		return fmt.Sprintf("%d min", minutes)
	case minutes%60 == 0:
		return fmt.Sprintf("%d h", minutes/60)
	default:
		return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
	}
}

// Count returns n with its noun: "1 process", "2 processes".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	case strings.HasSuffix(noun, "y"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Text returns s as one line of valid UTF-8 that no terminal or menu acts on.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

// Short is Text, cut to at most limit characters.
func Short(s string, limit int) string {
	if runes := []rune(s); len(runes) > limit {
		s = string(runes[:limit-1]) + "…"
	}
	return Text(s)
}

// Path writes the user's home as "~".
func Path(path string) string {
	const separator = string(filepath.Separator)
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path+separator, home+separator) {
		return "~" + path[len(home):]
	}
	return path
}

// Bar draws n as a part of most. Anything above zero shows.
func Bar(n, most uint64) string {
	const width, eighths = 16, "▏▎▍▌▋▊▉█"
	if n == 0 {
		return ""
	}
	length := int(max(1, n*width*8/max(n, most))) - 1
	return strings.Repeat("█", length/8) + string([]rune(eighths)[length%8])
}

// Join joins the parts that are not empty with a middle dot.
func Join(parts ...string) string {
	var line string
	for _, part := range parts {
		if line != "" && part != "" {
			line += " · "
		}
		line += part
	}
	return line
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
