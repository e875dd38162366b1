package proxy

import (
	"maps"
	"slices"
	"strings"
	"time"

	"mcpnap/proxy/wire"
)

const (
	// roundPatience is how long a server is kept for a client to come back
	// with the input that it asked for.
	roundPatience = 30 * time.Minute
	// maxTaskLife bounds the record of a task whose server sets no shorter limit.
	maxTaskLife = 24 * time.Hour
)

// holds is work that goes on between requests: tasks, and multi round-trip
// requests that wait for their next round.
type holds struct {
	tasks   map[string]*task
	running int // tasks
	rounds  []round
}

type task struct {
	call     *call // that created it
	finished bool
	expires  time.Time
}

type round struct {
	state   string // the requestState that the next round will bring
	sess    *Session
	expires time.Time
}

func (h *holds) heldBy() string {
	switch {
	case h.running > 0:
		return "task"
	case len(h.rounds) > 0:
		return "waiting for input"
	}
	return ""
}

// stateless reports whether the session stands for one modern HTTP request.
// Its client cannot be told from others, except by the ids that it knows.
func (sess *Session) stateless() bool { return sess.recipe.launch.Defined && sess.legacy == nil }

// sending notes what a request means for the holds, before its text is dropped.
func (h *holds) sending(c *call) {
	params := c.msg.Params
	if strings.HasPrefix(c.method, "tasks/") {
		c.task = h.tasks[params.Get("taskId").String()]
		return
	}
	c.mayHold = c.binding.greeting.Modern || params.Get("task").Exists()
	if len(h.rounds) == 0 {
		return
	}
	if state := params.Get("requestState"); state.Exists() || params.Get("inputResponses").Exists() {
		if i := slices.IndexFunc(h.rounds, func(r round) bool { return r.state == state.String() }); i >= 0 {
			h.rounds = slices.Delete(h.rounds, i, i+1)
		}
	}
}

// noteHolds reads from a result what it leaves unfinished.
func (in *instance) noteHolds(c *call, m wire.Message) {
	h := &in.holds
	if c.task != nil && (c.method == "tasks/result" || m.Code() == wire.CodeInvalidParams || isTerminal(m.Result)) {
		h.finish(c.task)
	}
	if !c.mayHold {
		return
	}
	created := m.Result
	if !c.binding.greeting.Modern {
		created = m.Result.Get("task")
	} else if kind := m.Result.Get("resultType").String(); kind == "input_required" && !c.done {
		r := round{strings.Clone(m.Result.Get("requestState").String()), c.sess, time.Now().Add(roundPatience)}
		h.rounds = append(h.rounds, r)
		in.server.alarmAt(r.expires)
		return
	} else if kind != "task" {
		return
	}
	id := strings.Clone(created.Get("taskId").String())
	if id == "" || h.tasks[id] != nil {
		return
	}
	life := maxTaskLife
	if ms := max(created.Get("ttl").Float(), created.Get("ttlMs").Float()); ms > 0 {
		life = time.Duration(min(ms, float64(maxTaskLife.Milliseconds()))) * time.Millisecond
	}
	if h.tasks == nil {
		h.tasks = map[string]*task{}
	}
	t := &task{call: c, expires: time.Now().Add(life)}
	h.tasks[id] = t
	if h.running++; isTerminal(created) {
		h.finish(t)
	}
	in.server.alarmAt(t.expires)
}

func isTerminal(task wire.Value) bool {
	return slices.Contains([]string{"completed", "failed", "cancelled"}, task.Get("status").String())
}

func (h *holds) finish(t *task) {
	if !t.finished {
		t.finished = true
		h.running--
	}
}

// expireHolds lets go of what has timed out or lost its client. A task's owner
// is remembered for longer, as the server may keep it past its time.
func (in *instance) expireHolds() {
	s, h := in.server, &in.holds
	abandoned := func(sess *Session) bool { return sess.closed && !sess.stateless() }
	h.rounds = slices.DeleteFunc(h.rounds, func(r round) bool { return abandoned(r.sess) || s.due(r.expires) })
	maps.DeleteFunc(h.tasks, func(_ string, t *task) bool {
		if abandoned(t.call.sess) || s.due(t.expires) {
			h.finish(t)
		}
		return t.finished && s.due(t.expires.Add(maxTaskLife))
	})
}

// taskOf returns the task that a server's message is about, or nil.
func (h *holds) taskOf(m wire.Message) *task {
	if len(h.tasks) == 0 {
		return nil
	}
	if !strings.HasPrefix(m.Method, "notifications/tasks") {
		return h.tasks[m.Params.Get("_meta", "io.modelcontextprotocol/related-task", "taskId").String()]
	}
	t := h.tasks[m.Params.Get("taskId").String()]
	if t != nil && isTerminal(m.Params) {
		h.finish(t)
	}
	return t
}

func (t *task) belongsTo(sess *Session) bool {
	return t.call.sess == sess || t.call.sess.stateless() && sess.stateless()
}

// refuseForeignTask fails c if it names another session's task, as if there were none.
func (c *call) refuseForeignTask() bool {
	in := c.binding.instance()
	if in == nil || !strings.HasPrefix(c.method, "tasks/") {
		return false
	}
	t := in.holds.tasks[c.msg.Params.Get("taskId").String()]
	if t != nil && !t.belongsTo(c.sess) {
		c.fail(wire.CodeInvalidParams, "task not found")
	}
	return c.done
}

// ownTasksOnly returns the edit that hides others' tasks from a tasks/list result.
func (in *instance) ownTasksOnly(c *call, tasks wire.Value) wire.Edit {
	if in.owner != nil {
		return wire.Edit{}
	}
	var own []string
	for _, item := range tasks.Items() {
		if t := in.holds.tasks[item.Get("taskId").String()]; t != nil && t.belongsTo(c.sess) {
			own = append(own, item.Raw)
		}
	}
	return wire.Edit{Old: tasks, New: "[" + strings.Join(own, ",") + "]"}
}
