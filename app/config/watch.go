package config

import (
	"context"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// saveTime lets an editor finish. Many empty or rename the file on the way.
const saveTime = 150 * time.Millisecond

// Watch calls changed after each save of the file, until ctx ends. It watches
// folders, since a save may replace the file, or the target of a link.
func (f File) Watch(ctx context.Context, changed func()) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	path, target := string(f), ""
	followLink := func() {
		if target, _ = filepath.EvalSymlinks(path); target != "" && target != path {
			_ = watcher.Add(filepath.Dir(target)) // at worst, edits there wait for a restart
		}
	}
	followLink()
	if err := watcher.Add(filepath.Dir(path)); err != nil {
		_ = watcher.Close()
		return err
	}
	go func() {
		defer watcher.Close()
		var saved <-chan time.Time
		for {
			select {
			case event := <-watcher.Events:
				if event.Name == path || event.Name == target {
					saved = time.After(saveTime)
				}
			case err := <-watcher.Errors:
				slog.Warn("watching the settings", "cause", err)
			case <-saved:
				followLink()
				changed()
			case <-ctx.Done():
				return
			}
		}
	}()
	return nil
}
