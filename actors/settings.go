package actors

import (
	"regexp"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"dormouse/actors/store"
	"dormouse/proto/api"
	"dormouse/proto/node"
	"dormouse/vm"
	"dormouse/vm/network"
	"dormouse/vm/status"
)

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`) // an ID fits it too
	idPattern   = regexp.MustCompile(`^[A-Fa-f0-9]{32}$`)
)

// checkName accepts a VM's name, or none.
func checkName(name string) error {
	switch {
	case name != "" && !namePattern.MatchString(name):
		return status.Errorf(status.InvalidArgument,
			"%.80q is not a VM name: use 1 to 63 ASCII letters, digits, '.', '_' and '-', starting with a letter or digit", name)
	case idPattern.MatchString(name):
		return status.Errorf(status.InvalidArgument, "%q is not a VM name: 32 hex digits would be taken for an ID", name)
	}
	return nil
}

// eachLimit visits the limits that are not zero.
func eachLimit(limits *api.Limits, visit func(field protoreflect.FieldDescriptor, value int64)) {
	limits.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		visit(field, value.Int())
		return true
	})
}

// serverLimits fills in the defaults.
func serverLimits(given *api.Limits) (_ *api.Limits, err error) {
	eachLimit(given, func(field protoreflect.FieldDescriptor, value int64) {
		if value < 0 {
			err = status.Errorf(status.InvalidArgument, "the limit %s cannot be negative", field.Name())
		}
	})
	limits := vm.DefaultLimits()
	proto.Merge(limits, given)
	return limits, err
}

// checkLimits accepts a VM's own limits if none is above the server's.
func (n *Node) checkLimits(own *api.Limits) (err error) {
	eachLimit(own, func(field protoreflect.FieldDescriptor, value int64) {
		if most := n.config.Limits.ProtoReflect().Get(field).Int(); value < 0 || value > most {
			err = status.Errorf(status.InvalidArgument, "the limit %s must be between 1 and the server's %d, not %d", field.Name(), most, value)
		}
	})
	return err
}

// limitsOf returns the limits in force for a VM. The server's may have been lowered since its own were set.
func (n *Node) limitsOf(record *store.VM) *api.Limits {
	limits := proto.CloneOf(n.config.Limits)
	eachLimit(record.Settings.GetLimits(), func(field protoreflect.FieldDescriptor, value int64) {
		if value < limits.ProtoReflect().Get(field).Int() {
			limits.ProtoReflect().Set(field, protoreflect.ValueOfInt64(value))
		}
	})
	return limits
}

// applySettings changes a VM's limits and allow-list as a request says.
func (n *Node) applySettings(settings *node.Settings, request *api.UpdateVMRequest) (err error) {
	if err := n.checkLimits(request.GetLimits()); err != nil {
		return err
	}
	if request.GetResetLimits() {
		settings.Limits = nil
	}
	proto.Merge(settings, &node.Settings{Limits: request.GetLimits()})
	settings.AllowedHosts, err = network.Edit(settings.GetAllowedHosts(), request.GetAllowHosts(), request.GetDenyHosts())
	return err
}
