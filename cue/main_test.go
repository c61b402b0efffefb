package cue_test

import (
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
)

func TestMain(m *testing.M) {
	fixture.CollectLessOften()
	m.Run()
}
