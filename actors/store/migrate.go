package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

// migrations are applied in the order of their numbers. A store's version is how many it has had.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	return s.write(ctx, func(tx session) error {
		if err := tx.exec(s.lockSchema + `CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)`); err != nil {
			return err
		}
		var version int
		if err := tx.get(`SELECT COALESCE(MAX(version), 0) FROM migrations`, nil, &version); err != nil {
			return err
		}
		if version > len(files) {
			return fmt.Errorf("the store has version %d, and this release reads up to %d: run a newer Dormouse", version, len(files))
		}
		for ; version < len(files); version++ {
			script, err := migrations.ReadFile(files[version])
			if err != nil {
				return err
			}
			if err := tx.exec(strings.ReplaceAll(string(script), `COLLATE "C"`, "COLLATE "+s.bytewise)); err != nil {
				return fmt.Errorf("%s: %w", files[version], err)
			}
			if err := tx.exec(`INSERT INTO migrations VALUES ($1)`, version+1); err != nil {
				return err
			}
		}
		return nil
	})
}
