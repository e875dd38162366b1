// Package assets holds the icon. Its source is icon.svg.
package assets

import "embed"

//go:generate ./generate.sh
//go:embed icons
var icons embed.FS

// An Icon is the app's state at a glance.
type Icon string

// The icons.
const (
	Asleep   Icon = "asleep"
	Spawning Icon = "spawning"
	Running  Icon = "running"
	Failed   Icon = "failed"
)

// PNG returns the icon in colour. No pixel of it is half transparent.
func (i Icon) PNG() []byte { return i.file(".png") }

// ICO returns the icon for Windows.
func (i Icon) ICO() []byte { return i.file(".ico") }

// Template returns the icon in black on clear, for macOS to tint.
func (i Icon) Template() []byte { return i.file("-template.png") }

func (i Icon) file(suffix string) []byte {
	data, _ := icons.ReadFile("icons/" + string(i) + suffix) // a test checks that each is there
	return data
}
