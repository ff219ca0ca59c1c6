package main

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dormouse/gateway/client"
)

// A remote is the server that a command calls, and the flags that all such commands share.
type remote struct {
	*client.Client
	config            client.Config
	tokenFile, caFile string
	json              bool
}

// An action is what a command does once it has a client.
type action func(ctx context.Context, args []string) error

// calls makes a command of one that calls the server. Its first argument completes to a VM's name.
func (r *remote) calls(cmd *cobra.Command, run action) *cobra.Command {
	r.flags(cmd.Flags())
	cmd.Flags().DurationVar(&r.config.Patience, "patience", time.Minute, "how long to wait for a server that goes away")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := r.connect()
		if errors.Is(err, client.ErrNoServer) {
			r.awaitLocal()
			err = r.connect()
		}
		if err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = r.completes(r.vmNames)
	}
	return cmd
}

// prints is calls, for a command that has a result to give as JSON.
func (r *remote) prints(cmd *cobra.Command, run action) *cobra.Command {
	cmd.Flags().BoolVar(&r.json, "json", false, "print the result as JSON")
	return r.calls(cmd, run)
}

func (r *remote) flags(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&r.config.Addr, "addr", "", "the server, as `HOST:PORT` or an https:// URL (default: the local one)")
	flags.StringVar(&r.config.DataDir, "data", "", "the local server's data `folder`, if not the usual one")
	flags.StringVar(&r.tokenFile, "token-file", "", "read the token from this `file`, not DORMOUSE_TOKEN")
	flags.StringVar(&r.caFile, "tls-ca", "", "trust the certificates in this PEM `file`, not the system's")
}

func (r *remote) readFiles() (err error) {
	if r.config.Token, err = givenToken(r.tokenFile); err != nil || r.caFile == "" {
		return err
	}
	pem, err := client.ReadText(r.caFile)
	if err != nil {
		return err
	}
	r.config.RootCAs = x509.NewCertPool()
	if !r.config.RootCAs.AppendCertsFromPEM([]byte(pem)) {
		return fmt.Errorf("--tls-ca: %s holds no PEM certificate", r.caFile)
	}
	return nil
}

func (r *remote) connect() (err error) {
	if err = r.readFiles(); err == nil {
		r.Client, err = client.New(r.config)
	}
	return err
}

// startTime is how long a server that was started a moment ago, as by `dormouse serve &`, may take to listen.
const startTime = 2 * time.Second

func (r *remote) awaitLocal() {
	for end := time.Now().Add(startTime); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if _, _, err := r.config.Locate(); !errors.Is(err, client.ErrNoServer) {
			return
		}
	}
}
