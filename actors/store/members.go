package store

import (
	"context"
	"time"
)

// Member is a node, for as long as it keeps its lease.
type Member struct {
	ID      string
	Name    string
	Address string
	Load
	Remaining time.Duration // of its lease, when Members listed it
}

// Load is what a member tells the others, for them to place VMs by.
type Load struct {
	Awake    int  // the VMs that it holds
	Crowded  bool // it is near its memory budget
	Draining bool // it takes no more
}

// Join adds a member, with a lease. Repeating it is harmless.
func (s *Store) Join(ctx context.Context, m Member, lease time.Duration) error {
	return s.write(ctx, func(tx session) error {
		return tx.exec(`INSERT INTO members VALUES ($1, $2, $3, `+s.now+` + $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
			m.ID, m.Name, m.Address, lease.Milliseconds(), m.Awake, m.Crowded, m.Draining)
	})
}

// Renew extends a member's lease from now, or fails with ErrEvicted. A lease that has run out can still be renewed
// until somebody evicts the member: only then can its VMs run elsewhere.
func (s *Store) Renew(ctx context.Context, id string, load Load, lease time.Duration) error {
	return s.leases.with(ctx).change(ErrEvicted,
		`UPDATE members SET expires = `+s.now+` + $2, awake = $3, crowded = $4, draining = $5 WHERE id = $1`,
		id, lease.Milliseconds(), load.Awake, load.Crowded, load.Draining)
}

// Members lists the members.
func (s *Store) Members(ctx context.Context) (members []Member, err error) {
	var (
		m         Member
		remaining int64
	)
	err = s.leases.with(ctx).each(`SELECT id, name, address, awake, crowded, draining, expires - `+s.now+` FROM members ORDER BY id`,
		nil, []any{&m.ID, &m.Name, &m.Address, &m.Awake, &m.Crowded, &m.Draining, &remaining},
		func() error {
			m.Remaining = time.Duration(remaining) * time.Millisecond
			members = append(members, m)
			return nil
		})
	return members, err
}

// Evict is Leave for another member, unless that has a lease again.
func (s *Store) Evict(ctx context.Context, id string) error {
	return s.write(ctx, func(tx session) error { return tx.exec(`DELETE FROM members WHERE id = $1 AND expires < `+s.now, id) })
}

// Leave removes a member. Its VMs are asleep from then on.
func (s *Store) Leave(ctx context.Context, id string) error {
	return s.write(ctx, func(tx session) error { return tx.exec(`DELETE FROM members WHERE id = $1`, id) })
}
