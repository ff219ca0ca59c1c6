// Package store keeps what outlives a node: VMs, their checkpoints, share links and the cluster's members.
//
// One set of SQL runs on embedded SQLite and on PostgreSQL. What differs between them is a backend, in
// sqlite.go and postgres.go.
//
// Every transaction that depends on a row opens by updating it. That both checks the row and locks it, where a
// SELECT would let another node change it before the transaction commits.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"dormouse/vm/blob"
)

// What an operation can find in its way. Any other error is a fault of the database, and has a status code.
var (
	// ErrNotFound means that there is no such VM or share.
	ErrNotFound = errors.New("not found")
	// ErrNameTaken means that another VM has the name.
	ErrNameTaken = errors.New("the name is taken")
	// ErrRequestReused means that a request ID came back with other arguments.
	ErrRequestReused = errors.New("the request ID was used before with other arguments")
	// ErrMoved means that the VM is not held as the caller believed, or no longer exists.
	ErrMoved = errors.New("the VM has changed hands")
	// ErrEvicted means that a member's lease ran out and another node noticed.
	ErrEvicted = errors.New("this node was evicted from the cluster")
	// ErrTooManyShares means that a VM has MaxShares already.
	ErrTooManyShares = errors.New("too many shares")
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	backend
	dialect
	reads  session
	leases session // as reads, but never queued behind them
	packs  *packs  // nil where every blob fits the database

	packages sync.Map // the root of each package that is known to be stored, and the time.Time until which
}

// backend runs transactions on one kind of database.
type backend interface {
	// write runs fn in a durable transaction. It may run fn more than once.
	write(ctx context.Context, fn func(session) error) error
	// settle returns once every write that had begun has ended.
	settle(ctx context.Context) error
	// shrink gives the space of deleted rows back.
	shrink(ctx context.Context) error
	close() error
}

// write is the backend's, which may run fn on another caller's goroutine and in a transaction that others share.
// If fn panics, that is rolled back, and the panic goes on in this caller alone.
func (s *Store) write(ctx context.Context, fn func(session) error) error {
	return rethrow(s.backend.write(ctx, func(tx session) (err error) {
		defer catch(&err)
		return fn(tx)
	}))
}

// A caught is a panic on its way to the goroutine that asked for the work.
type caught struct{ error }

func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = caught{fmt.Errorf("%v\n%s", cause, debug.Stack())}
	}
}

func rethrow(err error) error {
	if _, ok := errors.AsType[caught](err); ok {
		panic(err)
	}
	return err
}

// dialect is the SQL that the databases do not share.
type dialect struct {
	now        string // the database's clock
	bytewise   string // the collation that orders text by its bytes
	lockSchema string // keeps other nodes from migrating
	skipLocked string // makes a SELECT lock its rows, and pass over those that it would have to wait for
	insertRows int    // how many rows one INSERT should carry
}

// Close closes the database.
func (s *Store) Close() error { return s.close() }

// NewID returns 32 random hex digits.
func NewID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// Secret returns the value that the store keeps under a name. The first caller's candidate becomes that value.
func (s *Store) Secret(ctx context.Context, name string, candidate []byte) (value []byte, err error) {
	err = s.write(ctx, func(tx session) error {
		return tx.get(`INSERT INTO secrets VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING value`,
			args{name, candidate}, &value)
	})
	return value, err
}

// Columns hold NULL for Go's zero values.

func nullText(s string) sql.NullString { return sql.NullString{String: s, Valid: s != ""} }

func nullTime(t time.Time) sql.NullInt64 {
	if t.IsZero() {
		return sql.NullInt64{}
	}
	return sql.NullInt64{Int64: t.UnixMilli(), Valid: true}
}

func nullHash(h blob.Hash) any {
	if h == (blob.Hash{}) {
		return nil
	}
	return h[:]
}

// timeColumn scans a time, or NULL.
type timeColumn time.Time

// Scan implements sql.Scanner.
func (t *timeColumn) Scan(column any) error {
	if ms, ok := column.(int64); ok {
		*t = timeColumn(time.UnixMilli(ms))
	}
	return nil
}

// hashColumn scans a hash, or NULL.
type hashColumn blob.Hash

// Scan implements sql.Scanner.
func (h *hashColumn) Scan(column any) error {
	bytes, _ := column.([]byte)
	*h = hashColumn{}
	copy(h[:], bytes)
	return nil
}
