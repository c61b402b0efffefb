package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/topospread/topospread/internal/manifest"
)

// Running calls each for the Nodes and Pods in kubectl's output, with the
// fields that say where pods are and may be. It holds one item of a JSON list
// at a time, however long the list. A fault in the text is a *manifest.Error.
func Running(r io.Reader, each func(runtime.Object)) error {
	text, _ := manifest.UTF8Reader(r, -1)
	head, _ := text.Peek(1024)
	if bom := []byte("\ufeff"); bytes.HasPrefix(head, bom) {
		_, _ = text.Discard(len(bom)) // it is in the buffer
		head = head[len(bom):]
	}
	if start := bytes.Join(bytes.Fields(head), nil); bytes.HasPrefix(start, []byte(`{"`)) {
		return runningFromJSON(json.NewDecoder(text), each)
	}
	for doc, err := range manifest.Split(text) {
		if err != nil {
			return err
		}
		if doc.Parse(""); doc.Err != nil {
			return doc.Err
		}
		for o := range manifest.Objects(doc.Root) {
			it := item{Kind: o.Kind}
			if err := it.deliver(json.Unmarshal(o.Node.AppendJSON(nil), &it), each); err != nil {
				return &manifest.Error{Position: o.Node.Position, Message: err.Error()}
			}
		}
	}
	return nil
}

func runningFromJSON(d *json.Decoder, each func(runtime.Object)) error {
	err := readLists(d, each)
	if errors.As(err, new(*json.SyntaxError)) || errors.Is(err, errMalformed) {
		return &manifest.Error{Message: fmt.Sprintf("not kubectl's JSON, near byte %d: %v", d.InputOffset(), err)}
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &manifest.Error{Message: "the JSON ends before its list does; check that the file is whole"}
	}
	return err
}

var errMalformed = errors.New("malformed")

func readLists(d *json.Decoder, each func(runtime.Object)) error {
	for {
		switch token, err := d.Token(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case token != json.Delim('{'):
			return fmt.Errorf("%w: this is not an object", errMalformed)
		}
		// An object without items is a single Node or Pod.
		rest := map[string]json.RawMessage{}
		for d.More() {
			key, err := d.Token()
			if name, _ := key.(string); err == nil && name == "items" {
				err = readItems(d, each)
			} else if err == nil {
				var value json.RawMessage
				err = d.Decode(&value)
				rest[name] = value
			}
			if err != nil {
				return err
			}
		}
		if _, err := d.Token(); err != nil {
			return err
		}
		var it item
		whole, _ := json.Marshal(rest) // its parts are JSON
		if err := it.deliver(json.Unmarshal(whole, &it), each); err != nil {
			return err
		}
	}
}

func readItems(d *json.Decoder, each func(runtime.Object)) error {
	if token, err := d.Token(); err != nil || token == nil {
		return err
	} else if token != json.Delim('[') {
		return fmt.Errorf("%w: items is not a list", errMalformed)
	}
	for d.More() {
		var it item
		if err := it.deliver(d.Decode(&it), each); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

// An item has the fields of a Node and of a Pod that matter. Decoding no others is several times faster.
type item struct {
	Kind     string
	Metadata struct {
		Name, Namespace                      string
		UID                                  types.UID
		Labels                               map[string]string
		OwnerReferences                      []metav1.OwnerReference
		CreationTimestamp, DeletionTimestamp *metav1.Time
	}
	Spec struct {
		Taints                    []corev1.Taint
		NodeName                  string
		NodeSelector              map[string]string
		Affinity                  *corev1.Affinity
		Tolerations               []corev1.Toleration
		TopologySpreadConstraints []corev1.TopologySpreadConstraint
	}
	Status struct {
		Phase      corev1.PodPhase
		Conditions []struct{ Type, Message string }
	}
}

// deliver passes the item on if it is a Node or a Pod. err is from decoding it.
func (it *item) deliver(err error, each func(runtime.Object)) error {
	isMismatch := errors.As(err, new(*json.UnmarshalTypeError))
	isBadTime := errors.As(err, new(*time.ParseError))
	switch {
	case err != nil && !isMismatch && !isBadTime:
		return err
	case it.Kind != "Node" && it.Kind != "Pod":
		return nil
	case err != nil:
		return fmt.Errorf("%w %s %s: %w", errMalformed, it.Kind, it.Metadata.Name, err)
	}
	m := it.Metadata
	meta := metav1.ObjectMeta{Name: m.Name, Namespace: m.Namespace, UID: m.UID, Labels: m.Labels, OwnerReferences: m.OwnerReferences, DeletionTimestamp: m.DeletionTimestamp}
	if m.CreationTimestamp != nil {
		meta.CreationTimestamp = *m.CreationTimestamp
	}
	if it.Kind == "Node" {
		each(&corev1.Node{ObjectMeta: meta, Spec: corev1.NodeSpec{Taints: it.Spec.Taints}})
		return nil
	}
	s := it.Spec
	pod := &corev1.Pod{ObjectMeta: meta, Status: corev1.PodStatus{Phase: it.Status.Phase}, Spec: corev1.PodSpec{
		NodeName: s.NodeName, NodeSelector: s.NodeSelector, Affinity: s.Affinity, Tolerations: s.Tolerations, TopologySpreadConstraints: s.TopologySpreadConstraints,
	}}
	for _, c := range it.Status.Conditions {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodConditionType(c.Type), Message: c.Message})
	}
	each(pod)
	return nil
}
