package gateway

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	calls       *prometheus.CounterVec
	seconds     *prometheus.HistogramVec
	streams     prometheus.Gauge
	connections prometheus.Gauge
	refused     prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) *metrics {
	with := promauto.With(prometheus.WrapRegistererWithPrefix("dormouse_gateway_", registry))
	return &metrics{
		calls: with.NewCounterVec(prometheus.CounterOpts{
			Name: "calls_total", Help: "Authenticated calls that have ended.",
		}, []string{"method", "code"}),
		seconds: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "call_seconds", Help: "How long unary calls took.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
		}, []string{"method"}),
		streams:     with.NewGauge(prometheus.GaugeOpts{Name: "streams", Help: "Open streams."}),
		connections: with.NewGauge(prometheus.GaugeOpts{Name: "connections", Help: "Open connections."}),
		refused: with.NewCounter(prometheus.CounterOpts{
			Name: "refused_connections_total", Help: "Connections closed at once because of --max-connections.",
		}),
	}
}
