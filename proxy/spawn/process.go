package spawn

import (
	"fmt"
	"time"

	"mcpnap/proxy/proctree"
)

// lastWords is how long the pipes are read after the root has exited. A child
// that it left behind could keep them open for good.
const lastWords = 500 * time.Millisecond

// A process is a tree with its log.
type process struct {
	*proctree.Tree
	log    *log
	direct bool          // its launcher was dropped
	ended  chan struct{} // closed once the root has exited and its last words are logged
}

func watch(tree *proctree.Tree, log *log, direct bool) *process {
	p := &process{tree, log, direct, make(chan struct{})}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		log.drain(tree.Stderr())
	}()
	go func() {
		status := tree.Wait()
		time.AfterFunc(lastWords, tree.CloseStdout)
		within(lastWords, drained)
		log.note(fmt.Sprintf("process %d ended: %s", tree.PID(), status))
		close(p.ended)
		<-drained
		log.close()
	}()
	return p
}

func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

func (p *process) Exit() (status, output string) {
	if !within(3*lastWords, p.ended) {
		return "it closed its output", p.log.tail()
	}
	return p.Wait(), p.log.tail()
}

func (p *process) Log(line string) { p.log.output(line) }

func (p *process) LauncherDropped() bool { return p.direct }
