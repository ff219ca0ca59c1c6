package tree

import (
	"fmt"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
)

// Save returns the root node, for its owner to embed, and drafts every other
// node that has changed. The cost follows the changes.
func (t *Tree[K, V, C]) Save(links *blob.Links) *checkpoint.Node {
	if t.root == nil {
		return nil
	}
	return t.root.save(links)
}

func (n *node[K, V, C]) save(links *blob.Links) *checkpoint.Node {
	saved := new(checkpoint.Node)
	switch keys := any(n.keys).(type) {
	case []uint64:
		saved.Numbers = append(saved.Numbers, keys...)
	case []string:
		for _, key := range keys {
			saved.Names = append(saved.Names, []byte(key))
		}
	}
	var codec C
	for _, v := range n.values {
		saved.Values = append(saved.Values, codec.Encode(v, links))
	}
	for _, child := range n.children {
		if child.ref == nil {
			var own blob.Links
			payload := blob.Marshal(child.save(&own))
			child.ref = blob.Draft(payload, own)
		}
		saved.ChildLinks = append(saved.ChildLinks, links.Add(child.ref))
	}
	return saved
}

// Restore is the inverse of Save.
func (t *Tree[K, V, C]) Restore(saved *checkpoint.Node, links blob.Links) error {
	t.root = nil
	if saved == nil {
		return nil
	}
	t.root = new(node[K, V, C])
	return t.root.restore(saved, links)
}

func (n *node[K, V, C]) load() error {
	if n.keys != nil {
		return nil
	}
	var saved checkpoint.Node
	links, err := n.ref.Unmarshal(&saved)
	if err != nil {
		return err
	}
	return n.restore(&saved, links)
}

func (n *node[K, V, C]) restore(saved *checkpoint.Node, links blob.Links) error {
	restored := node[K, V, C]{ref: n.ref}
	switch keys := any(&restored.keys).(type) {
	case *[]uint64:
		*keys = saved.Numbers
	case *[]string:
		for _, name := range saved.Names {
			*keys = append(*keys, string(name))
		}
	}
	count := len(restored.keys)
	if count == 0 || count > fanout || count != len(saved.Values)+len(saved.ChildLinks) || len(saved.Values)%count != 0 {
		return fmt.Errorf("%w: a tree's node is malformed", blob.ErrCorrupt)
	}
	var codec C
	for _, data := range saved.Values {
		v, err := codec.Decode(data, links)
		if err != nil {
			return err
		}
		restored.values = append(restored.values, v)
	}
	for _, link := range saved.ChildLinks {
		ref, err := links.At(link)
		if err != nil {
			return err
		}
		restored.children = append(restored.children, &node[K, V, C]{ref: ref})
	}
	*n = restored
	return nil
}
