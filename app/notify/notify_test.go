package notify

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"mcpnap/proxy"
)

func enabled(t *testing.T, show func(string) error) *Notifier {
	n := New(t.Context(), show)
	n.Enable(true)
	return n
}

func texts(n *Notifier) (all []string) {
	for _, notice := range n.Recent() {
		all = append(all, notice.Text)
	}
	return all
}

func ignore(string) error { return nil }

func TestEventsBecomeSentences(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := enabled(t, ignore)
		for _, burst := range [][]proxy.Event{
			{{Kind: proxy.Slow, Server: "serena", Took: 85 * time.Second}},
			{{Kind: proxy.Ready, Server: "serena", Took: 80 * time.Second}},
			{{Server: "a"}, {Server: "b"}, {Server: "a"}, {Server: "c"}, {Server: "d"}, {Server: "e"}},
			{{Kind: proxy.Slow, Server: "nearly quick"}, {Kind: proxy.Ready, Server: "nearly quick"}},
			{{Kind: proxy.Failed, Server: "pg"}},
			{{Kind: proxy.Failed, Server: "pg"}},
		} {
			for _, e := range burst {
				n.Event(e)
			}
			time.Sleep(time.Minute)
		}
		n.Enable(false)
		n.Say("turned off")
		want := []string{
			"serena is starting; last time it took 1:25", "serena is ready after 1:20",
			"b, a, c and 2 more are starting", "pg failed to start; the menu shows why",
		}
		if diff := cmp.Diff(want, texts(n)); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAStormIsThinnedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := enabled(t, ignore)
		for i := range 300 {
			n.Event(proxy.Event{Server: fmt.Sprint("server", i)})
			time.Sleep(time.Second)
		}
		if got := len(texts(n)); got < 5 || got > 17 {
			t.Errorf("300 starts in five minutes gave %d notifications", got)
		}
	})
}

func TestAFrozenDaemonHoldsNobodyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := enabled(t, func(string) error { <-t.Context().Done(); return nil })
		for range 10 {
			n.Say("hello")
		}
		if got := len(texts(n)); got != 10 {
			t.Errorf("%d of 10 were noted", got)
		}
	})
}

func TestNamesStayText(t *testing.T) {
	const name = "-<b>R&D</b> $(calc) `x` \"日本語\" ]]>"
	for system, want := range map[string]string{
		"darwin":  name,
		"linux":   " -&lt;b&gt;R&amp;D&lt;/b&gt; $(calc) `x` \"日本語\" ]]&gt;",
		"windows": "-_b_R_D_/b_ __calc_ _x_ _日本語_ ___",
	} {
		if got := escape(name, system); got != want {
			t.Errorf("%s: got %q, want %q", system, got, want)
		}
	}
}
