package assets

import (
	"bytes"
	"image/png"
	"testing"
)

func TestIconsSuitEachSystem(t *testing.T) {
	for _, icon := range []Icon{Asleep, Spawning, Running, Failed} {
		if !bytes.HasPrefix(icon.ICO(), []byte{0, 0, 1, 0}) {
			t.Errorf("%s has no ICO", icon)
		}
		everyPixel(t, icon, icon.PNG(), "opaque or clear", func(_, alpha uint32) bool { return alpha == 0 || alpha == 0xffff })
		everyPixel(t, icon, icon.Template(), "black", func(colour, _ uint32) bool { return colour == 0 })
	}
}

// On Linux a panel may read the icon while systray replaces it, and get the size of one with the pixels of another.
func TestIconsHaveOneSize(t *testing.T) {
	sizes := map[[2]int]Icon{}
	for _, icon := range []Icon{Asleep, Spawning, Running, Failed} {
		config, err := png.DecodeConfig(bytes.NewReader(icon.PNG()))
		if err != nil {
			t.Fatal(icon, err)
		}
		sizes[[2]int{config.Width, config.Height}] = icon
	}
	if len(sizes) != 1 {
		t.Errorf("got %v", sizes)
	}
}

func everyPixel(t *testing.T, icon Icon, data []byte, want string, is func(colour, alpha uint32) bool) {
	t.Helper()
	img, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(icon, err)
	}
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if r, g, b, a := img.At(x, y).RGBA(); !is(r|g|b, a) {
				t.Fatalf("%s: the pixel at %d,%d is not %s", icon, x, y, want)
			}
		}
	}
}
