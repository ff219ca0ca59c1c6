package actors

import "github.com/prometheus/client_golang/prometheus"

type metrics struct {
	all []prometheus.Collector

	activations, commits                                                              prometheus.Histogram
	commitFailures, committedBytes, collected, crashes, evictions, forwarded, retries prometheus.Counter
	sleeps                                                                            *prometheus.CounterVec
}

func newMetrics(n *Node) *metrics {
	m := new(metrics)
	m.gauge("vms_awake", "VMs in this node's memory.", func() int64 { return int64(n.residents.count()) })
	m.gauge("vm_memory_bytes", "Memory that this node's VMs use.", n.config.Host.Memory)
	m.gauge("memory_budget_bytes", "Memory that they may use; zero is no limit.", func() int64 { return n.config.MemoryBudget })
	m.gauge("cluster_members", "Nodes in the cluster, as this one sees it.", func() int64 { return int64(len(n.members.peers())) + 1 })
	m.gauge("ready", "1 while this node holds its lease and is not draining.", func() int64 {
		if n.Ready() != nil {
			return 0
		}
		return 1
	})
	m.activations = m.seconds("activation_seconds", "Time to create or wake a VM here.")
	m.commits = m.seconds("commit_seconds", "Time to store a checkpoint.")
	m.commitFailures = m.counter("commit_failures_total", "Checkpoints that the store did not take.")
	m.committedBytes = m.counter("committed_bytes_total", "Compressed bytes in the checkpoints that it took.")
	m.collected = m.counter("collected_blobs_total", "Unreferenced blobs that this node deleted.")
	m.crashes = m.counter("vm_crashes_total", "VMs that a panic sent back to their last checkpoint.")
	m.evictions = m.counter("evictions_total", "Times that this node lost its lease, and its VMs with it.")
	m.forwarded = m.counter("forwarded_calls_total", "Calls sent to other nodes.")
	m.retries = m.counter("retried_calls_total", "Attempts that met a moving VM, a silent node or an unavailable store.")
	m.sleeps = prometheus.NewCounterVec(prometheus.CounterOpts{
		Namespace: namespace, Name: "sleeps_total", Help: "VMs put to sleep, by reason: idle, asked, memory or shutdown.",
	}, []string{"reason"})
	m.all = append(m.all, m.sleeps)
	return m
}

const namespace = "dormouse"

func (m *metrics) gauge(name, help string, read func() int64) {
	options := prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}
	m.all = append(m.all, prometheus.NewGaugeFunc(options, func() float64 { return float64(read()) }))
}

func (m *metrics) counter(name, help string) prometheus.Counter {
	counter := prometheus.NewCounter(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help})
	m.all = append(m.all, counter)
	return counter
}

func (m *metrics) seconds(name, help string) prometheus.Histogram {
	histogram := prometheus.NewHistogram(prometheus.HistogramOpts{
		Namespace: namespace, Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.00025, 2, 16),
	})
	m.all = append(m.all, histogram)
	return histogram
}

func (m *metrics) register(registry prometheus.Registerer) error {
	if registry == nil {
		return nil
	}
	for _, collector := range m.all {
		if err := registry.Register(collector); err != nil {
			return err
		}
	}
	return nil
}
