package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"sync"
)

// args are a statement's $1, $2 and so on.
type args []any

// querier is a database, a connection or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// session runs statements under one context, and gives the database's errors their status codes.
type session struct {
	ctx     context.Context
	db      querier
	explain func(error) error
}

func (s session) with(ctx context.Context) session {
	s.ctx = ctx
	return s
}

// exec runs a statement.
func (s session) exec(query string, values ...any) error { return s.change(nil, query, values...) }

// change runs a statement, and returns ifNone if it changed no row.
func (s session) change(ifNone error, query string, values ...any) error {
	result, err := s.db.ExecContext(s.ctx, query, values...)
	if err != nil {
		return s.explain(err)
	}
	if n, _ := result.RowsAffected(); n == 0 { // both drivers always count
		return ifNone
	}
	return nil
}

// each scans every row of a query into dest, and calls visit after each.
func (s session) each(query string, values args, dest []any, visit func() error) error {
	rows, err := s.db.QueryContext(s.ctx, query, values...)
	if err != nil {
		return s.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return s.explain(err)
		}
		if err := visit(); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return s.explain(err)
	}
	return nil
}

// get scans a query's only row into dest, or returns ErrNotFound.
func (s session) get(query string, values args, dest ...any) error {
	missing := ErrNotFound
	if err := s.each(query, values, dest, func() error { missing = nil; return nil }); err != nil {
		return err
	}
	return missing
}

// orElse puts another error in the place of ErrNotFound.
func orElse(err, ifNotFound error) error {
	if errors.Is(err, ErrNotFound) {
		return ifNotFound
	}
	return err
}

// placeholders returns "$first, $first+1, …" for count values.
func placeholders(first, count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = "$" + strconv.Itoa(first+i)
	}
	return strings.Join(names, ", ")
}

// prepared is a querier that compiles each statement once, which is most of the cost of a short one in SQLite.
type prepared struct {
	db interface {
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	statements sync.Map
}

func (p *prepared) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := p.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := p.db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	known, raced := p.statements.LoadOrStore(query, statement)
	if raced {
		_ = statement.Close()
	}
	return known.(*sql.Stmt), nil
}

// ExecContext implements querier. SQLite's statements are short, and watching a context costs a goroutine each.
func (p *prepared) ExecContext(ctx context.Context, query string, values ...any) (sql.Result, error) {
	ctx = context.WithoutCancel(ctx)
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, values...)
}

// QueryContext implements querier.
func (p *prepared) QueryContext(ctx context.Context, query string, values ...any) (*sql.Rows, error) {
	ctx = context.WithoutCancel(ctx)
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, values...)
}
