package gateway

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"dormouse/actors"
	"dormouse/proto/rpc"
)

// probe gives its reason only for the token, since the reason may describe the store.
func (g *gateway) probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch err := check(); {
		case err == nil:
			fmt.Fprintln(w, "ok")
		case g.isServerToken(bearer(r.Header["Authorization"])):
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		default:
			http.Error(w, "it is stopping, or cannot reach its store", http.StatusServiceUnavailable)
		}
	}
}

// health is the standard health service. It says what /readyz says.
type health struct {
	healthpb.UnimplementedHealthServer
	node *actors.Node
}

func (h health) status(service string) healthpb.HealthCheckResponse_ServingStatus {
	switch {
	case service != "" && service != rpc.VMService_ServiceDesc.ServiceName:
		return healthpb.HealthCheckResponse_SERVICE_UNKNOWN
	case h.node.Ready() != nil:
		return healthpb.HealthCheckResponse_NOT_SERVING
	}
	return healthpb.HealthCheckResponse_SERVING
}

func (h health) Check(_ context.Context, req *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	now := h.status(req.Service)
	if now == healthpb.HealthCheckResponse_SERVICE_UNKNOWN {
		return nil, status.Errorf(codes.NotFound, "no service is named %q", req.Service)
	}
	return &healthpb.HealthCheckResponse{Status: now}, nil
}

func (h health) List(context.Context, *healthpb.HealthListRequest) (*healthpb.HealthListResponse, error) {
	now := &healthpb.HealthCheckResponse{Status: h.status("")}
	return &healthpb.HealthListResponse{Statuses: map[string]*healthpb.HealthCheckResponse{"": now, rpc.VMService_ServiceDesc.ServiceName: now}}, nil
}

func (h health) Watch(req *healthpb.HealthCheckRequest, stream healthpb.Health_WatchServer) error {
	sent := healthpb.HealthCheckResponse_UNKNOWN
	for tick := time.Tick(time.Second); ; {
		if now := h.status(req.Service); now != sent {
			sent = now
			if err := stream.Send(&healthpb.HealthCheckResponse{Status: now}); err != nil {
				return err
			}
		}
		select {
		case <-tick:
		case <-stream.Context().Done():
			return status.FromContextError(stream.Context().Err()).Err()
		}
	}
}
