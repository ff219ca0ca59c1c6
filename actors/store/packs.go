package store

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
)

const (
	// Below these, a pack's two extra fsyncs cost more than SQLite's pages do.
	minPackedBlob = 2 << 10
	minPack       = 128 << 10

	// reserve is the part of the disk that packs leave free, unless that is over an eighth of it.
	reserve = 128 << 20
)

// packs keeps large blobs beside SQLite, which would write each of their bytes twice, in small pages, while
// every other VM waits. A pack is blobs end to end. It is synced before any row points into it, and never changes.
type packs struct {
	dir        string
	pending    sync.Map // the packs whose rows may still be on their way
	compacting sync.Mutex
}

func openPacks(dir string) (*packs, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return &packs{dir: dir}, syncFolder(filepath.Dir(dir))
}

func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (p *packs) path(pack int64) string { return filepath.Join(p.dir, fmt.Sprintf("%016x", pack)) }

// choose picks the rows that should share a pack. Only leaves do, so the collector never has to open one to mark.
func (p *packs) choose(rows []blobRow) (large []*blobRow) {
	var total int64
	for i := range rows {
		if row := &rows[i]; row.leaf && row.size >= minPackedBlob {
			large, total = append(large, row), total+row.size
		}
	}
	if p == nil || total < minPack {
		return nil
	}
	return large
}

// write makes a pack and gives each row its place. The collector leaves the pack alone until done is called.
func (p *packs) write(rows []*blobRow) (done func(), err error) {
	if err := p.checkRoom(rows); err != nil {
		return nil, explainLocal(err)
	}
	pack := rand.Int64()
	p.pending.Store(pack, nil)
	done = func() { p.pending.Delete(pack) }
	file, err := os.OpenFile(p.path(pack), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		done()
		return nil, explainLocal(err)
	}
	out := bufio.NewWriterSize(file, 64<<10)
	var start int64
	for _, row := range rows {
		row.pack, row.start = sql.NullInt64{Int64: pack, Valid: true}, start
		start += row.size
		_, _ = out.Write(row.Data) // Flush reports it
	}
	if err = out.Flush(); err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close(), syncFolder(p.dir)); err != nil {
		_ = os.Remove(file.Name()) // or else the collector will
		done()
		return nil, explainLocal(err)
	}
	return done, nil
}

// checkRoom keeps the end of the disk for SQLite, so that when one VM has filled it the others can still commit
// small changes, and VMs can be deleted and their blobs collected.
func (p *packs) checkRoom(rows []*blobRow) error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(p.dir, &disk); err != nil || disk.Blocks == 0 { // some filesystems do not say
		return err
	}
	block := uint64(disk.Bsize)
	need := min(reserve, disk.Blocks*block/8)
	for _, row := range rows {
		need += uint64(row.size)
	}
	if disk.Bavail*block < need {
		return syscall.ENOSPC
	}
	return nil
}

// read returns what lies at a place. A pack that was cut short gives fewer bytes, which the blob's hash will show.
func (p *packs) read(at place) ([]byte, error) {
	file, err := os.Open(p.path(at.pack.Int64))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if err != nil {
		return nil, explainLocal(err)
	}
	defer file.Close()
	data := make([]byte, at.size)
	n, err := file.ReadAt(data, at.start)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, explainLocal(err)
	}
	return data[:n], nil
}

// compactPacks removes the packs that no row points into, and rewrites those that are more than half dead.
// Removing comes first, since it needs no room on the disk.
func (s *Store) compactPacks(ctx context.Context) error {
	if s.packs == nil {
		return nil
	}
	s.packs.compacting.Lock()
	defer s.packs.compacting.Unlock()
	entries, err := os.ReadDir(s.packs.dir)
	if err != nil {
		return explainLocal(err)
	}
	var sparse []int64
	for _, entry := range entries {
		pack, err := strconv.ParseInt(entry.Name(), 16, 64)
		if _, pending := s.packs.pending.Load(pack); err != nil || pending {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			continue // its writer failed and removed it
		}
		var live int64
		if err := s.reads.with(ctx).get(`SELECT COALESCE(SUM(size), 0) FROM blobs WHERE pack = $1`, args{pack}, &live); err != nil {
			return err
		}
		if live == 0 {
			if err := s.packs.remove(pack); err != nil {
				return err
			}
		} else if live < info.Size()/2 {
			sparse = append(sparse, pack)
		}
	}
	for _, pack := range sparse {
		if err := s.repack(ctx, pack); err != nil {
			return err
		}
	}
	return nil
}

// repack moves what is alive in a pack to a new one.
func (s *Store) repack(ctx context.Context, pack int64) error {
	var (
		rows []*blobRow
		next blobRow
	)
	err := s.reads.with(ctx).each(`SELECT hash, pack, start, size FROM blobs WHERE pack = $1 ORDER BY start`, args{pack},
		[]any{(*hashColumn)(&next.Hash), &next.pack, &next.start, &next.size},
		func() (err error) {
			row := next
			row.Data, err = s.packs.read(row.place)
			row.size = int64(len(row.Data))
			rows = append(rows, &row)
			return err
		})
	if err != nil {
		return err
	}
	done, err := s.packs.write(rows)
	if err != nil {
		return err
	}
	defer done()
	err = s.write(ctx, func(tx session) error {
		for _, row := range rows {
			err := tx.exec(`UPDATE blobs SET pack = $3, start = $4, size = $5 WHERE hash = $1 AND pack = $2`,
				row.Hash[:], pack, row.pack, row.start, row.size)
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.packs.remove(pack)
}

func (p *packs) remove(pack int64) error {
	if err := os.Remove(p.path(pack)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return explainLocal(err)
	}
	return nil
}
