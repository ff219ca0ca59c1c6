package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"dormouse/vm/status"
)

const (
	// A node opens at most poolSize + leasePoolSize connections.
	poolSize      = 12
	leasePoolSize = 2

	connectTimeout = 5 * time.Second
	// Transactions are small, so one that takes this long has lost its connection without being told.
	writeTimeout = 30 * time.Second
)

// OpenPostgres opens the store at a postgres:// URL. The database ends any transaction that a node leaves idle
// for a lease, so that a node which is paused cannot keep its VMs' rows locked.
func OpenPostgres(ctx context.Context, address string, lease time.Duration) (*Store, error) {
	if !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") {
		return nil, errors.New("the store's address must start with postgres://")
	}
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, fmt.Errorf("the store's address: %w", err) // pgx hides the password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.RuntimeParams["application_name"] = "dormouse"
	pool := func(size int) *sql.DB {
		db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(configure(lease)))
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		return db
	}
	db := &postgres{pool: pool(poolSize), leasePool: pool(leasePoolSize)}
	s := &Store{
		backend: db,
		reads:   session{db: db.pool, explain: explainPostgres},
		leases:  session{db: db.leasePool, explain: explainPostgres},
		dialect: dialect{
			now:        `CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)`,
			bytewise:   `"C"`,
			lockSchema: `SELECT pg_advisory_xact_lock(6420); `,
			skipLocked: ` FOR UPDATE SKIP LOCKED`,
			insertRows: 64,
		},
	}
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return s, nil
}

// configure sets up a new connection, whatever the server's defaults are. Poolers refuse these as start-up parameters.
func configure(lease time.Duration) func(context.Context, *pgx.Conn) error {
	return func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SELECT set_config('default_transaction_isolation', 'read committed', false),
			set_config('idle_in_transaction_session_timeout', $1, false),
			set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)`,
			strconv.FormatInt(lease.Milliseconds(), 10))
		return err
	}
}

// postgres is the PostgreSQL backend. Its writes run side by side, and the server groups their fsyncs.
type postgres struct{ pool, leasePool *sql.DB }

var errDeadlock = status.Errorf(status.Unavailable, "the store is busy: a transaction deadlocked")

func (p *postgres) write(ctx context.Context, fn func(session) error) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	for {
		if err := p.transact(ctx, fn); !errors.Is(err, errDeadlock) {
			return err
		}
	}
}

func (p *postgres) transact(ctx context.Context, fn func(session) error) error {
	tx, err := p.pool.BeginTx(ctx, nil)
	if err != nil {
		return explainPostgres(err)
	}
	if err := fn(session{ctx: ctx, db: tx, explain: explainPostgres}); err != nil {
		_ = tx.Rollback() // if it fails, the connection is dropped, which has the same effect
		return err
	}
	if err := tx.Commit(); err != nil {
		return explainPostgres(err)
	}
	return nil
}

// settle takes a transaction ID and waits until no older one is running. Unlike a lock, it holds no writer up.
func (p *postgres) settle(ctx context.Context) error {
	db := session{ctx: ctx, db: p.pool, explain: explainPostgres}
	var mine, oldest int64
	if err := db.get(`SELECT pg_current_xact_id()::text::bigint`, nil, &mine); err != nil {
		return err
	}
	for {
		if err := db.get(`SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint`, nil, &oldest); err != nil || oldest > mine {
			return err
		}
		if err := pause(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

// shrink is left to autovacuum.
func (*postgres) shrink(context.Context) error { return nil }

func (p *postgres) close() error { return errors.Join(p.pool.Close(), p.leasePool.Close()) }

// explainPostgres names a fault by its SQLSTATE. One without is a fault of the connection.
func explainPostgres(err error) error {
	state, constraint := "08000", ""
	if fault, ok := errors.AsType[*pgconn.PgError](err); ok {
		state, constraint = fault.Code, fault.ConstraintName
	}
	switch class := state[:2]; {
	case constraint == "vms_folded_name_key": // two renames raced
		return ErrNameTaken
	case constraint == "vms_holder_fkey": // the holder has just been evicted
		return ErrMoved
	case state == "40P01":
		return errDeadlock
	case state == "53100":
		return status.Errorf(status.ResourceExhausted, "the store's disk is full: %v", err)
	case class == "08", class == "25", class == "40", class == "53", class == "57":
		return status.Errorf(status.Unavailable, "the store is unavailable: %v", err)
	default:
		return status.Errorf(status.Internal, "the store failed: %v", err)
	}
}
