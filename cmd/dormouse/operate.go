package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"dormouse/actors"
)

func signInLink(base, token string) string {
	return strings.TrimSuffix(base, "/") + "/#token=" + url.QueryEscape(token)
}

func (r *remote) link() *cobra.Command {
	var store, base string
	cmd := &cobra.Command{
		Use:   "link",
		Short: "Print the link that signs a browser in",
		Example: `  dormouse link
  dormouse link --store postgres://dormouse@db/dormouse --url https://vms.example.com`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := r.readFiles()
			if err == nil && r.config.Token == "" && store != "" {
				r.config.Token, err = actors.ReadToken(cmd.Context(), store)
			}
			if err != nil {
				return err
			}
			r.awaitLocal()
			server, token, err := r.config.Locate()
			if err == nil {
				_, err = fmt.Println(signInLink(cmp.Or(base, server.URL), token))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&store, "store", "", "read the token of the cluster at this postgres:// `URL`")
	cmd.Flags().StringVar(&base, "url", "", "the `URL` that browsers use (default: the local server's --url, or else its address)")
	r.flags(cmd.Flags())
	return cmd
}

func (r *remote) health() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "health",
		Short:   "Succeed if the server is ready; no token is needed",
		Example: "  dormouse health --addr 127.0.0.1:6420",
		Args:    takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if err := r.readFiles(); err != nil {
				return err
			}
			server, err := r.config.Server()
			if err != nil {
				return err
			}
			web := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{TLSClientConfig: r.config.TLS(server)}}
			answer, err := web.Get(server.Addr + "/readyz")
			if err != nil {
				return status.Errorf(codes.Unavailable, "%s is not ready: no connection: %v", server.Addr, errors.Unwrap(err))
			}
			defer answer.Body.Close()
			if answer.StatusCode != http.StatusOK {
				why, _ := io.ReadAll(io.LimitReader(answer.Body, 1024))
				return fmt.Errorf("%s is not ready: %s", server.Addr, printable(strings.TrimSpace(string(why))))
			}
			_, err = fmt.Println(server.Addr, "is ready")
			return err
		},
	}
	r.flags(cmd.Flags())
	return cmd
}

func warmCommand() *cobra.Command {
	var machines hostFlags
	cmd := &cobra.Command{
		Use:     "warm",
		Short:   "Compile the guest programs now, as a new server otherwise does in the background",
		Example: "  dormouse warm",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			host, _, err := machines.open(cmd.Context())
			if err != nil {
				return err
			}
			notice := time.AfterFunc(5*time.Second, func() {
				fmt.Fprintln(os.Stderr, "Compiling the guest programs for this processor. It takes about a minute, once.")
			})
			defer notice.Stop()
			return host.Warm(cmd.Context())
		},
	}
	machines.cacheFlag(cmd.Flags())
	return cmd
}
