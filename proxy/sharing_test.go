package proxy_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/wire"
)

func TestWhichEnvironmentsShare(t *testing.T) {
	for _, test := range []struct {
		name, a, b string
		declared   []string
		differs    []string
	}{
		{"a token", "API_TOKEN=aaaaaaaa", "API_TOKEN=bbbbbbbb", nil, []string{"API_TOKEN"}},
		{"a database", "DEMO_DB=dev", "DEMO_DB=prod", nil, []string{"DEMO_DB"}},
		{"terminals", "TERM=xterm PWD=/a CLAUDE_CODE_SESSION_ID=1", "TMUX_PANE=%1 PWD=/b CLAUDE_PROJECT_DIR=/b", nil, nil},
		{"declared noise", "TERM=a", "TERM=b", []string{"TERM"}, []string{"TERM"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			inRig(t, func(r *rig) {
				l := r.launch(proxy.Shared)
				l.Declared = test.declared
				a := r.connect(withEnv(l, strings.Fields(test.a)...)).Run(script{Env: "PWD"})
				b := r.connect(withEnv(l, strings.Fields(test.b)...)).Run(script{})
				r.want("shared", a.PID == b.PID, test.differs == nil)
				r.want("reasons", r.status().Differs, test.differs)
				r.want("noise that reached the server", a.Env, "")
				if files, _ := filepath.Glob(r.path("cache/*")); test.differs == nil {
					r.want("cache entries", len(files), 1)
				}
			})
		})
	}
}

func TestIgnoringAVariableMergesInstances(t *testing.T) {
	inRig(t, func(r *rig) {
		a, b := r.connect(withEnv(r.launch(proxy.Shared), "MY_TAB=1")), r.connect(withEnv(r.launch(proxy.Shared), "MY_TAB=2"))
		r.want("offer", r.status().DifferingEnv, []string{"MY_TAB"})
		r.set(proxy.ServerSettings{IgnoreEnv: []string{"MY_*"}})
		r.want("process", a.Run(script{}).PID, b.Run(script{}).PID)
	})
}

func TestARelativeCommandIsPerFolder(t *testing.T) {
	inRig(t, func(r *rig) {
		for i, folder := range []string{"repo", "repo/worktree"} {
			l := r.launch(proxy.Shared)
			l.Argv, l.Dir = []string{"./server"}, filepath.Dir(r.write(folder+"/server", folder))
			r.want("folder", r.connect(l).Run(script{}).Dir, l.Dir)
			r.want("starts, for a cache and a call each", r.starts(), 2*(i+1))
		}
		r.want("mode", r.status().Mode, proxy.Project)
	})
}

func TestProjectsAreKeptApartByTheirRoots(t *testing.T) {
	inRig(t, func(r *rig) {
		pids := map[string]int{}
		for _, root := range []string{"file:///a", "file:///b", "file:///a"} {
			c := r.attach(r.launch(proxy.Project))
			c.Roots = `[{"uri":"` + root + `"}]`
			report := c.Initialize().Run(script{Ask: "roots/list"})
			r.want("roots", wire.ValueOf(report.Answer).Get("result", "roots").Raw, c.Roots)
			pids[root] = report.PID
		}
		r.want("running", r.running(), len(pids))
	})
}

func TestASharedServerIsOfferedNoRoots(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.attach(r.launch(proxy.Shared))
		c.Roots = `[{"uri":"file:///a"}]`
		report := c.Initialize().Run(script{Ask: "roots/list"})
		r.want("capability", wire.ValueOf(report.Initialize).Get("capabilities", "roots").Raw, "")
		r.want("roots", wire.ValueOf(report.Answer).Get("result", "roots").Raw, "[]")
	})
}

func TestAnIsolatedServerFollowsItsSession(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.attach(r.launch(proxy.Isolated))
		c.Roots = `[{"uri":"file:///a"}]`
		c.Initialize().Run(script{Ask: "roots/list"})
		c.Roots = `[{"uri":"file:///b"}]`
		c.Send(wire.Notification("notifications/roots/list_changed", ""))
		r.want("notices to the server", len(r.heard("notifications/roots/list_changed")), 1)
		r.want("roots", wire.ValueOf(c.Run(script{Ask: "roots/list"}).Answer).Get("result", "roots").Raw, c.Roots)
		c.close()
		r.want("running", r.running(), 0)
	})
}

func TestIDsComeBackAsTheyWereSent(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connect(r.launch(proxy.Shared))
		ids := []string{`0`, `1`, `"1"`, `9007199254740993`, `"\u0041"`, `1.0`}
		for _, id := range ids {
			c.Send(wire.Request(id, "tools/call", script{Text: id, Sleep: time.Second}.Params()))
		}
		for _, id := range ids {
			r.want("answer", c.Report(id).Text, id)
		}
	})
}

func TestEqualIDsAndTokensDoNotCross(t *testing.T) {
	inRig(t, func(r *rig) {
		a, b := r.connect(r.launch(proxy.Shared)), r.connect(r.launch(proxy.Shared))
		idA, idB := a.Start(script{Text: "A", Progress: 1, Sleep: 2 * time.Second}), b.Start(script{Text: "B", Progress: 1, Sleep: time.Second})
		r.want("the ids collide", idA, idB)
		for text, c := range map[string]*client{"A": a, "B": b} {
			r.want("progress", c.Next("notifications/progress").Params.Raw, `{"progressToken":`+idA+`,"progress":1,"message":"`+text+`"}`)
			r.want("answer", c.Report(idA).Text, text)
		}

		idA, idB = a.Start(script{Sleep: time.Second}), b.Start(script{Text: "B", Sleep: time.Second})
		a.Send(wire.Cancellation(idA))
		r.want("B's answer", b.Report(idB).Text, "B")
		r.want("cancellations", len(r.heard("notifications/cancelled")), 1)
		r.wantQuiet(a)
	})
}

func TestAQuestionGoesOnlyToTheSessionThatCausedIt(t *testing.T) {
	inRig(t, func(r *rig) {
		a, b := r.connect(r.launch(proxy.Shared)), r.connect(r.launch(proxy.Shared))
		id := a.Start(script{Ask: "sampling/createMessage"})
		question := a.Next("sampling/createMessage")
		b.Send(wire.Result(question.ID.Raw, `{"from":"B"}`))
		a.Send(wire.Result(question.ID.Raw, `{"from":"A"}`))
		r.want("answer", wire.ValueOf(a.Report(id).Answer).Get("result", "from").String(), "A")

		// B's call counts even after B has cancelled it.
		b.Send(wire.Cancellation(b.Start(script{Sleep: time.Hour})))
		refusal := wire.ValueOf(a.Run(script{Ask: "elicitation/create"}).Answer).Get("error", "message").String()
		r.want("the refusal suggests Isolate", strings.Contains(refusal, "Isolate"), true)
		r.want("so does the status", strings.Contains(r.status().Hint, "Isolate"), true)
		r.wantQuiet(a)
		r.wantQuiet(b)

		time.Sleep(31 * time.Second)
		a.Start(script{Ask: "elicitation/create"})
		a.Next("elicitation/create")
	})
}

func TestLogMessagesFollowEachSessionsLevel(t *testing.T) {
	inRig(t, func(r *rig) {
		a, b := r.connect(r.launch(proxy.Shared)), r.connect(r.launch(proxy.Shared))
		a.Call("logging/setLevel", `{"level":"debug"}`)
		b.Call("logging/setLevel", `{"level":"error"}`)
		logs := script{Send: []string{wire.Notification("notifications/message", `{"level":"info","data":"x"}`)}}
		r.want("the server's level", b.Run(logs).Level, "debug")
		r.wantQuiet(a)
		r.wantQuiet(b)
		a.Run(logs)
		a.Next("notifications/message")
	})
}

func TestSubscriptionsAreCounted(t *testing.T) {
	inRig(t, func(r *rig) {
		a, b := r.connect(r.launch(proxy.Shared)), r.connect(r.launch(proxy.Shared))
		const uri = `{"uri":"file:///a"}`
		a.Call("resources/subscribe", uri)
		b.Call("resources/subscribe", uri)
		b.Call("resources/unsubscribe", uri)
		time.Sleep(2 * time.Hour)
		r.want("held by", r.status().Instances[0].HeldBy, "subscription")
		b.Run(script{Update: "file:///a"})
		a.Next("notifications/resources/updated")
		r.wantQuiet(b)
		a.close()
		r.want("subscriptions left", len(b.Run(script{}).Subscriptions), 0)
	})
}

func TestTasksBelongToTheirSession(t *testing.T) {
	inRig(t, func(r *rig) {
		a, b := r.connect(r.launch(proxy.Shared)), r.connect(r.launch(proxy.Shared))
		const task = `{"taskId":"t1","status":"working"}`
		a.Call("tools/call", wire.ValueOf(script{Result: `{"task":` + task + `}`}.Params()).Set("task", "{}"))
		time.Sleep(2 * time.Hour)
		r.want("held by", r.status().Instances[0].HeldBy, "task")

		list := script{Result: `{"tasks":[` + task + `]}`}.Params()
		r.want("A's tasks", a.Call("tasks/list", list).Get("tasks").Raw, "["+task+"]")
		r.want("B's tasks", b.Call("tasks/list", list).Get("tasks").Raw, "[]")
		b.Failure(b.Begin("tasks/get", task), "not found")

		b.Run(script{Send: []string{wire.Notification("notifications/tasks/status", `{"taskId":"t1","status":"completed"}`)}})
		a.Next("notifications/tasks/status")
		r.wantQuiet(b)
		r.want("state", r.status().State, proxy.Idle)
	})
}
