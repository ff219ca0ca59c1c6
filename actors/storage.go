package actors

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"dormouse/actors/store"
	"dormouse/vm/status"
)

// storeWait is how long a node waits for a PostgreSQL that is starting too.
const storeWait = 30 * time.Second

func openStore(ctx context.Context, config Config) (*store.Store, error) {
	if config.StoreURL == "" {
		if isShared(config.DataDir) {
			return nil, fmt.Errorf("other users keep files in %s, and a data folder is made private: name a folder of its own", config.DataDir)
		}
		return store.OpenSQLite(ctx, config.DataDir)
	}
	for start, logged := time.Now(), false; ; logged = true {
		s, err := store.OpenPostgres(ctx, config.StoreURL, config.Lease)
		if status.CodeOf(err) != status.Unavailable || time.Since(start) > storeWait {
			return s, err
		}
		if !logged {
			config.Logger.Warn("waiting for the store", "error", err)
		}
		if !pause(ctx, 250*time.Millisecond) {
			return nil, err
		}
	}
}

// isShared reports whether making a folder private would lock other users out of their files, as it would in /tmp.
func isShared(dir string) bool {
	folder, err := os.Stat(dir)
	if err != nil || folder.Mode().Perm() == 0o700 {
		return false
	}
	owner := func(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Uid }
	entries, _ := os.ReadDir(dir) // opening the store reports it
	for _, entry := range entries {
		// Root needs no permission, and owns a new volume's lost+found.
		if info, err := entry.Info(); err == nil && owner(info) != 0 && owner(info) != owner(folder) {
			return true
		}
	}
	return folder.Mode()&fs.ModeSticky != 0
}
