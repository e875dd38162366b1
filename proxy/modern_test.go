package proxy_test

import (
	"testing"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/wire"
)

func (r *rig) connectModern(l proxy.Launch) *client {
	r.Helper()
	c := r.attach(l)
	c.Modern().Call("server/discover", "")
	r.status()
	return c
}

func subscriptionOf(m wire.Message) string { return m.Params.Get("_meta", wire.MetaSubscription).Raw }

func TestAListenForListChangesIsHeldWhileAsleep(t *testing.T) {
	inRig(t, func(r *rig) {
		l := r.launch(proxy.Shared, "-modern", "-tools", r.write("tools", "a"))
		a, b := r.connectModern(l), r.connectModern(l)
		listen := a.Begin("subscriptions/listen", `{"notifications":{"toolsListChanged":true}}`)
		r.want("acknowledged", subscriptionOf(a.Next("notifications/subscriptions/acknowledged")), listen)
		r.want("starts", r.starts(), 1)

		r.write("tools", "b")
		b.Run(script{})
		r.want("told on", subscriptionOf(a.Next("notifications/tools/list_changed")), listen)
		r.wantQuiet(b)
		time.Sleep(time.Hour)
		r.want("running", r.running(), 0)
	})
}

func TestAResourceListenOutlivesItsInstance(t *testing.T) {
	inRig(t, func(r *rig) {
		l := r.launch(proxy.Shared, "-modern")
		a, b := r.connectModern(l), r.connectModern(l)
		listen := a.Begin("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["file:///a"]}}`)
		a.Next("notifications/subscriptions/acknowledged")
		r.want("held by", r.status().Instances[0].HeldBy, "subscription")
		r.killed(r.engine.Kill(l.ID(), 0))

		b.Run(script{Update: "file:///a"})
		r.want("told on", subscriptionOf(a.Next("notifications/resources/updated")), listen)
		r.wantQuiet(a)
		r.wantQuiet(b)
		a.Send(wire.Cancellation(listen))
		r.want("state", r.status().State, proxy.Idle)
	})
}

func TestNoStopBetweenTheRoundsOfARequest(t *testing.T) {
	inRig(t, func(r *rig) {
		r.set(proxy.ServerSettings{IdleTimeout: time.Second})
		c := r.connectModern(r.launch(proxy.Shared, "-modern"))
		c.Call("tools/call", script{Result: `{"resultType":"input_required","requestState":"s1"}`}.Params())
		time.Sleep(10 * time.Minute)
		c.Call("tools/call", wire.ValueOf(script{}.Params()).Set("requestState", `"s1"`))
		r.want("starts", r.starts(), 2)
		time.Sleep(time.Second)
		r.want("running", r.running(), 0)
	})
}

func TestEachEraGetsItsOwnInstance(t *testing.T) {
	inRig(t, func(r *rig) {
		l := r.launch(proxy.Shared, "-modern")
		modern, legacy := r.connectModern(l).Run(script{}), r.connect(l).Run(script{})
		r.want("initialize seen by the modern instance", modern.Initialize, "")
		r.want("one process", modern.PID == legacy.PID, false)
	})
}

func TestModernRequestsAreValidatedBeforeTheCacheAnswers(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connectModern(r.launch(proxy.Shared, "-modern"))
		r.want("ping", c.Failure(c.Begin("ping", "")).Code(), wire.CodeMethodNotFound)
		c.Send(wire.Request("1", "tools/list", `{"_meta":{"`+wire.MetaVersion+`":"2026-07-28"}}`))
		r.want("no capabilities", c.Failure("1", wire.MetaCapabilities).Code(), wire.CodeInvalidParams)
		c.Send(wire.Request("2", "tools/list", `{"_meta":{"`+wire.MetaVersion+`":"2099-01-01","`+wire.MetaCapabilities+`":{}}}`))
		r.want("unknown version", c.Failure("2").Code(), wire.CodeUnsupportedVersion)
	})
}
