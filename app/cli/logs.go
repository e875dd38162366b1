package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"mcpnap/app/state"
)

func (c *cli) logsCommand() *cobra.Command {
	var follow bool
	cmd := command("logs [NAME]", "Print a server's log, or the app's", 0, 1, func(args []string) error {
		path := c.home.AppLog()
		if len(args) == 1 {
			path = c.home.Log(c.serverName(args[0]))
		}
		if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
			if len(args) == 1 && len(state.Named(c.records(), args[0])) == 0 {
				return fmt.Errorf("no server is named %q; see: mcpnap status", args[0])
			} else if !follow {
				return errors.New("there is no log, as it has not been started yet")
			}
		}
		for offset := int64(0); ; {
			var err error
			if offset, err = printFrom(path, offset); err != nil || !follow {
				return err
			}
			select {
			case <-time.After(200 * time.Millisecond):
			case <-c.ctx.Done():
				return nil
			}
		}
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing as it grows")
	return c.named(cmd)
}

// printFrom prints what follows offset and returns the new one. It keeps no
// file open, which on Windows would stop the log from rotating.
func printFrom(path string, offset int64) (int64, error) {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	} else if size < offset { // it was rotated
		offset = 0
	}
	_, err = io.Copy(os.Stdout, io.NewSectionReader(file, offset, size-offset))
	return size, err
}
