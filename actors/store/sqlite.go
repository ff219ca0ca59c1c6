package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"dormouse/vm/status"
)

// OpenSQLite opens the store in a folder, which it makes private and keeps locked until Close.
func OpenSQLite(ctx context.Context, dir string) (_ *Store, err error) {
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the data folder: %w", err)
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the data folder private: %w", err)
	}
	db := &embedded{lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := db.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another server", dir)
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("opening the store in %s: %w", dir, errors.Join(err, db.close()))
		}
	}()
	if err := db.open(ctx, filepath.Join(dir, "store.db")); err != nil {
		return nil, err
	}
	reads := session{db: &prepared{db: db.pool}, explain: explainLocal}
	s := &Store{backend: db, reads: reads, leases: reads, dialect: dialect{
		now:        `CAST(unixepoch('subsec') * 1000 AS BIGINT)`,
		bytewise:   "BINARY",
		insertRows: 1,
	}}
	if s.packs, err = openPacks(filepath.Join(dir, "packs")); err != nil {
		return nil, err
	}
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// embedded is the SQLite backend. SQLite has one writer, so writes that wait for it share a transaction and its
// fsync. Whoever finds the writer free does the work, and a lone write changes goroutine not even once.
type embedded struct {
	lock *flock.Flock
	pool *sql.DB
	conn *sql.Conn

	writing sync.Mutex // guards writer, and each pendingWrite's results
	writer  session

	mu      sync.Mutex
	waiting []*pendingWrite
}

type pendingWrite struct {
	fn   func(session) error
	done bool
	err  error
}

func (e *embedded) open(ctx context.Context, path string) error {
	// SQLite gives its journal the mode of this file.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	options := url.Values{"_pragma": {"busy_timeout(10000)", "foreign_keys(ON)", "synchronous(FULL)"}}
	if e.pool, err = sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String()); err != nil {
		return err
	}
	connections := min(runtime.GOMAXPROCS(0), 16) + 3
	e.pool.SetMaxOpenConns(connections)
	e.pool.SetMaxIdleConns(connections)
	if e.conn, err = e.pool.Conn(ctx); err != nil {
		return err
	}
	e.writer = session{ctx: context.Background(), db: &prepared{db: e.conn}, explain: explainLocal}
	_, err = e.conn.ExecContext(ctx, `PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
		PRAGMA journal_size_limit = 33554432; PRAGMA cache_size = -16384; PRAGMA temp_store = MEMORY`)
	return err
}

func (e *embedded) write(ctx context.Context, fn func(session) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	mine := &pendingWrite{fn: fn}
	e.mu.Lock()
	e.waiting = append(e.waiting, mine)
	e.mu.Unlock()

	e.writing.Lock()
	defer e.writing.Unlock()
	if mine.done {
		return mine.err
	}
	e.mu.Lock()
	group := e.waiting
	e.waiting = nil
	e.mu.Unlock()

	err := e.transact(group)
	for i, w := range group {
		w.done, w.err = true, err
		if err != nil && len(group) > 1 { // one write's failure must not be another's
			w.err = e.transact(group[i : i+1])
		}
	}
	return mine.err
}

func (e *embedded) transact(group []*pendingWrite) (err error) {
	defer func() {
		if err != nil {
			_ = e.writer.exec(`ROLLBACK`) // after some faults SQLite has done so itself
		}
	}()
	if err := e.writer.exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	for _, w := range group {
		if err := w.fn(e.writer); err != nil {
			return err
		}
	}
	return e.writer.exec(`COMMIT`)
}

// settle has nothing to wait for: writes happen one after another.
func (*embedded) settle(context.Context) error { return nil }

func (e *embedded) shrink(ctx context.Context) error {
	for {
		var free int
		err := e.write(ctx, func(tx session) error {
			// It frees a page for each row that is read.
			if err := tx.each(`PRAGMA incremental_vacuum(256)`, nil, nil, func() error { return nil }); err != nil {
				return err
			}
			return tx.get(`PRAGMA freelist_count`, nil, &free)
		})
		if err != nil || free == 0 {
			return err
		}
	}
}

func (e *embedded) close() error {
	e.writing.Lock()
	defer e.writing.Unlock()
	var errs []error
	if e.conn != nil {
		errs = append(errs, e.conn.Close())
	}
	if e.pool != nil {
		errs = append(errs, e.pool.Close())
	}
	return errors.Join(append(errs, e.lock.Unlock())...)
}

// explainLocal names a fault of SQLite or of a pack file.
func explainLocal(err error) error {
	code := 0
	if fault, ok := errors.AsType[*sqlite.Error](err); ok {
		code = fault.Code() & 0xff
	}
	switch {
	case code == sqlite3.SQLITE_FULL, errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return status.Errorf(status.ResourceExhausted, "the store's disk is full: %v", err)
	case code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB:
		return status.Errorf(status.DataLoss, "the store is corrupt: %v", err)
	default:
		return status.Errorf(status.Internal, "the store failed: %v", err)
	}
}
