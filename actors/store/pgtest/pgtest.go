// Package pgtest runs a private PostgreSQL on loopback, for tests and benchmarks.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"dormouse/cmd/launch"
)

// Server is a PostgreSQL server with its own data.
type Server struct {
	// URL names its first database.
	URL string

	bin, dir  string
	addr      string
	owner     *syscall.Credential // PostgreSQL refuses to run as root
	process   *exec.Cmd
	databases int
}

// Create returns a running server. Close removes it.
func Create() (_ *Server, err error) {
	s := new(Server)
	if s.bin, err = binaries(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "dormouse-postgres-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if err := s.chooseOwner(); err != nil {
		return nil, err
	}
	if out, err := s.command("initdb", "--username=dormouse", "--auth=trust", "--no-sync", "--locale=C", "--encoding=UTF8").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w: %s", err, out)
	}
	if s.addr, err = launch.FreeAddr(); err != nil {
		return nil, err
	}
	s.URL = s.url("postgres")
	return s, s.Start()
}

func binaries() (string, error) {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return "", errors.New("PostgreSQL is not installed: run `.ci/setup test`, as `make test` does")
	}
	return filepath.Dir(initdb), nil
}

func (s *Server) chooseOwner() error {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return errors.Join(uidErr, gidErr, os.Chown(s.dir, uid, gid))
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), append([]string{"-D", filepath.Join(s.dir, "data")}, args...)...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://dormouse@%s/%s?sslmode=disable", s.addr, database)
}

// Start starts a stopped server again, and waits until it answers.
func (s *Server) Start() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	host, port, _ := net.SplitHostPort(s.addr)
	cmd := s.command("postgres", "-h", host, "-p", port, "-k", "", "-N", "200")
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.process = cmd
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err = s.Exec("SELECT 1"); err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			said, _ := os.ReadFile(log.Name())
			return fmt.Errorf("PostgreSQL did not start: %w\n%s", err, said)
		}
	}
}

// Exec runs a statement in the first database.
func (s *Server) Exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.URL)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

// NewDatabase returns the URL of one more empty database. It is not safe for concurrent use.
func (s *Server) NewDatabase() (string, error) {
	s.databases++
	name := "test" + strconv.Itoa(s.databases)
	return s.url(name), s.Exec("CREATE DATABASE " + name)
}

// Stop ends the server as a crash would: it cuts every connection and recovers from its log at the next start.
func (s *Server) Stop() error {
	if s.process == nil {
		return nil
	}
	process := s.process
	s.process = nil
	return errors.Join(process.Process.Signal(syscall.SIGQUIT), process.Wait())
}

// Close stops the server and removes its data.
func (s *Server) Close() error { return errors.Join(s.Stop(), os.RemoveAll(s.dir)) }
