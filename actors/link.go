package actors

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"dormouse/proto/node"
	"dormouse/vm"
	"dormouse/vm/status"
)

const (
	// doorName is the actor that takes a node's own messages.
	doorName = "node"

	// replyTimeout is longer than any long poll. A call that takes longer still is simply repeated.
	replyTimeout = vm.Heartbeat + 5*time.Second

	// Remoting sends messages in batches, and drops a whole batch that is over the size limit.
	batchSize  = 32
	maxMessage = 8 << 20
	linkWindow = 16 << 20
)

// link carries requests between nodes over protoactor's remoting, which keeps order but may lose messages.
type link struct {
	node      *Node
	listening bool

	mu      sync.Mutex
	pending map[*mailslot]string // the address that each waits on
}

func newLink(n *Node) *link { return &link{node: n, pending: map[*mailslot]string{}} }

// configure describes remoting with mutual TLS, if there is anyone to talk to.
func (l *link) configure(ctx context.Context) (*remote.Config, error) {
	if !l.node.clustered() {
		return remote.Configure("", 0), nil
	}
	advertise := l.node.config.Advertise
	host, port, err := net.SplitHostPort(advertise)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil || host == "" || net.ParseIP(host).IsUnspecified() {
		return nil, fmt.Errorf("the advertised address must be a HOST:PORT that other nodes can reach, not %q", advertise)
	}
	identity, err := nodeTLS(ctx, l.node.store)
	if err != nil {
		return nil, fmt.Errorf("making this node's certificate: %w", err)
	}
	config := remote.Configure(bracketed(host), int(number),
		remote.WithEndpointWriterBatchSize(batchSize),
		remote.WithEndpointWriterQueueSize(1024), // its size at first; the calls in flight bound it
		remote.WithServerOptions(
			grpc.Creds(credentials.NewTLS(identity)),
			grpc.MaxRecvMsgSize(batchSize*maxMessage),
			grpc.InitialWindowSize(linkWindow),
			grpc.InitialConnWindowSize(linkWindow),
			grpc.ConnectionTimeout(10*time.Second),
			grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second}),
			grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second}),
			// Remoting's unary calls are unimplemented, and panic.
			grpc.UnaryInterceptor(func(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
				return nil, public(status.Errorf(status.Unimplemented, "a node takes only actors' messages"))
			})),
		remote.WithDialOptions(
			grpc.WithTransportCredentials(credentials.NewTLS(identity)),
			grpc.WithNoProxy(),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 10 * time.Second})))
	config.MaxRetryCount = 1 // our callers retry, having looked where the VM is now
	if number != 0 {
		config.AdvertisedHost = net.JoinHostPort(host, strconv.FormatUint(number, 10))
	}
	return config, nil
}

// bracketed prepares a host for protoactor, which joins it to a port with a bare colon.
func bracketed(host string) string { return strings.TrimSuffix(net.JoinHostPort(host, ""), ":") }

func (l *link) open() (err error) {
	defer func() {
		if fault := recover(); fault != nil { // how remoting reports a port in use
			err = fmt.Errorf("listening to other nodes on %s: %v", l.node.config.Advertise, fault)
		}
	}()
	c := l.node.cluster
	c.Remote.Start()
	l.listening = true
	c.ActorSystem.EventStream.Subscribe(func(event any) {
		if lost, ok := event.(*remote.EndpointTerminatedEvent); ok {
			l.lost(lost.Address)
		}
	})
	_, err = c.ActorSystem.Root.SpawnNamed(actor.PropsFromFunc(l.door), doorName)
	return err
}

func (l *link) close() {
	if l.listening {
		l.node.cluster.Remote.Shutdown(false)
	}
}

// door receives what is meant for the node and not for one of its VMs.
func (l *link) door(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *node.Activate:
		sender := ctx.Sender()
		go func() { l.reply(sender, nil, l.node.residents.activate(context.Background(), message.GetVmId())) }()
	case *node.Stirred:
		l.node.stirs.signal(message.GetVmId())
	case *node.LinkLost:
		l.fail(message.GetAddress())
	}
}

// tell sends a message to another node's door, and expects nothing.
func (l *link) tell(address string, message proto.Message) {
	if !l.node.isHere(address) && l.node.members.current().ended.Err() == nil {
		l.node.cluster.ActorSystem.Root.Send(actor.NewPID(address, doorName), message)
	}
}

// mailslot is where a reply arrives. It stands in for protoactor's future, which can be neither cancelled nor
// failed, and whose names repeat after a restart, so that a late reply could answer the wrong call.
type mailslot struct{ arrived chan any }

// SendUserMessage implements actor.Process.
func (m *mailslot) SendUserMessage(_ *actor.PID, envelope any) {
	select {
	case m.arrived <- actor.UnwrapEnvelopeMessage(envelope):
	default:
	}
}

// SendSystemMessage implements actor.Process.
func (*mailslot) SendSystemMessage(*actor.PID, any) {}

// Stop implements actor.Process.
func (*mailslot) Stop(*actor.PID) {}

// request sends a message to an actor on another node, once, and waits for its Reply.
func (l *link) request(ctx context.Context, to *actor.PID, message proto.Message) (proto.Message, error) {
	if err := l.node.members.current().check(); err != nil {
		return nil, err
	}
	system := l.node.cluster.ActorSystem
	slot := &mailslot{arrived: make(chan any, 1)}
	self, _ := system.ProcessRegistry.Add(slot, system.ID+system.ProcessRegistry.NextID())
	l.mu.Lock()
	l.pending[slot] = to.Address
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		delete(l.pending, slot)
		l.mu.Unlock()
		system.ProcessRegistry.Remove(self)
	}()

	l.node.metrics.forwarded.Inc()
	system.Root.RequestWithCustomSender(to, message, self)
	select {
	case arrived := <-slot.arrived:
		switch reply := arrived.(type) {
		case *node.Reply:
			return unpack(reply)
		case *actor.DeadLetterResponse:
			return nil, errMoved
		}
	case <-time.After(replyTimeout):
	case <-ctx.Done():
		system.Root.RequestWithCustomSender(to, &node.Cancel{}, self)
		return nil, ctx.Err()
	}
	return nil, status.Errorf(status.Unavailable, "the node at %s, which holds the VM, does not answer", to.Address)
}

// lost has both ends of a broken connection repeat their calls, since requests and replies went down with it.
func (l *link) lost(address string) {
	l.fail(address)
	// By then the endpoint has closed, and a peer that has just joined is known.
	time.AfterFunc(2*l.node.config.Lease/beatsPerLease, func() {
		if slices.Contains(l.node.members.peers(), address) {
			l.tell(address, &node.LinkLost{Address: l.node.cluster.ActorSystem.Address()})
		}
	})
}

// fail ends the requests that wait on an address.
func (l *link) fail(address string) {
	l.failIf(func(awaited string) bool { return awaited == address })
}

func (l *link) failIf(hopeless func(address string) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for slot, awaited := range l.pending {
		if hopeless(awaited) {
			slot.SendUserMessage(nil, nil)
		}
	}
}

// reply answers a request from another node.
func (l *link) reply(to *actor.PID, response proto.Message, err error) {
	reply := new(node.Reply)
	if err == nil && response != nil {
		reply.Response, err = pack(response)
	}
	if err != nil {
		reply.Code, reply.Message = uint32(codeOf(err)), strings.ToValidUTF8(err.Error(), "\uFFFD")
		reply.Final = isFinal(err)
	}
	l.node.cluster.ActorSystem.Root.Send(to, reply)
}

func pack(message proto.Message) (*anypb.Any, error) {
	packed, err := anypb.New(message)
	if err != nil {
		return nil, status.Errorf(status.InvalidArgument, "%v", err)
	}
	if size := len(packed.GetValue()); size > maxMessage-1024 {
		return nil, status.Errorf(status.ResourceExhausted, "a message of %d bytes is over the limit of %d between nodes", size, maxMessage)
	}
	return packed, nil
}

func unpack(reply *node.Reply) (proto.Message, error) {
	if reply.GetCode() != 0 {
		err := &status.Error{Code: status.Code(reply.GetCode()), Message: reply.GetMessage()}
		if reply.GetFinal() {
			return nil, final{err}
		}
		return nil, err
	}
	if reply.GetResponse() == nil {
		return nil, nil
	}
	return reply.GetResponse().UnmarshalNew()
}
