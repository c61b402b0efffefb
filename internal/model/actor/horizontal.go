package actor

import "github.com/topospread/topospread/internal/explore"

// A horizontalAutoscaler brings the replicas back within its bounds, after an [Apply] has set them to what the manifest
// states. It follows reconcileAutoscaler in pkg/controller/podautoscaler/horizontal.go. Scaling by load is an event.
type horizontalAutoscaler struct{}

func (horizontalAutoscaler) moves(w *World, o *owner, numbers []int) []int {
	if !w.states[o.index].isOutOfBounds {
		return numbers
	}
	return append(numbers, 0)
}

func (horizontalAutoscaler) move(w *World, o *owner, _ int, _ explore.Chooser) {
	s := &w.states[o.index]
	s.replicas, s.isOutOfBounds = o.Replicas, false
}

func (horizontalAutoscaler) reads() []Fact { return nil }
