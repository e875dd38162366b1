package environ

import (
	"slices"
	"strings"
	"testing"
)

func TestNoise(t *testing.T) {
	for name := range strings.FieldsSeq("TERM TERM_SESSION_ID TMUX_PANE CLAUDE_CODE_SESSION_ID CLAUDE_CODE_MESSAGING_TOKEN GPG_TTY _ STARSHIP_SESSION_KEY") {
		if !IsNoise(name) {
			t.Errorf("%s should be noise", name)
		}
	}
	for name := range strings.FieldsSeq("TERMINUS_TOKEN TERMINUS_SITE CLAUDE_CODE_OAUTH_TOKEN WARP_API_KEY DEMO_DB PATH HOME") {
		if IsNoise(name) {
			t.Errorf("%s should count", name)
		}
	}
}

func TestRedact(t *testing.T) {
	for _, c := range []struct{ argv, want string }{
		{"npx|-y|@scope/server|--port|80|/my/token-store", "npx|-y|@scope/server|--port|80|/my/token-store"},
		{"x|--api-key|hunter2|--token=abc", "x|--api-key|***|--token=***"},
		{"docker|run|-e|K=V|-e|NAME|--env=A=B|image", "docker|run|-e|K=***|-e|NAME|--env=A=***|image"},
		{"x|postgres://me:pw@db/app|https://h/mcp?api_key=k1&page=2", "x|postgres://me:***@db/app|https://h/mcp?api_key=***&page=2"},
		{"x|--header|Authorization: Bearer abc|--header|X-Api-Key:def", "x|--header|Authorization: Bearer ***|--header|X-Api-Key:***"},
		{`x|--config|{"apiKey": "abc", "n": "v"}`, `x|--config|{"apiKey": "***", "n": "v"}`},
		{"sh|-c|TOKEN=abc run --password def", "sh|-c|TOKEN=***"},
		{"sh|-c|run --password def --fast", "sh|-c|run --password *** --fast"},
		{"x|ghp_0123456789abcdefghij", "x|***"},
	} {
		if got := strings.Join(Redact(strings.Split(c.argv, "|")), "|"); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestSecretsAreHiddenInFreeText(t *testing.T) {
	env := Env{"GH_TOKEN=from-env", "DB=pg://u:p%40ssword@h", "MINE=declared", "LANG=en_US.UTF-8"}
	secrets := FindSecrets([]string{"x", "--key", "from-arg"}, env, []string{"MINE"})
	got := secrets.Hide("from-env from-arg p@ssword declared en_US.UTF-8")
	if want := "*** *** *** *** en_US.UTF-8"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDifferences(t *testing.T) {
	got := Differences(Env{"A=1", "B=1", "HTTP_PROXY=x"}, Env{"A=1", "B=2", "http_proxy=x"})
	if want := []string{"B", "HTTP_PROXY", "http_proxy"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBatchCommandLine(t *testing.T) {
	got, err := BatchCommandLine([]string{`C:\Program Files\npx.cmd`, "a&b", "%PATH%", `say \"hi"`, `dir\`, ""})
	want := `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\npx.cmd" "a&b" "%%cd:~,%PATH%%cd:~,%" "say \\""hi""" "dir\\" """`
	if got != want || err != nil {
		t.Errorf("got  %s (%v)\nwant %s", got, err, want)
	}
	if _, err := BatchCommandLine([]string{"x.cmd", "a\nb"}); err == nil {
		t.Error("a line break would end the command")
	}
}
