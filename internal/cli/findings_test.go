package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/source"
)

func TestOnlyTheFirstFailedBuildsAreListedAndEveryOtherError(t *testing.T) {
	var err error
	for i := range maxFailedBuilds + 3 {
		failed := &source.InputError{Input: source.Input{Build: &render.Build{}}, Err: fmt.Errorf("build %d", i)}
		err = errors.Join(err, failed, failed) // as when two clusters share it
	}
	err = errors.Join(err, &source.InputError{Err: errors.New("a file is unreadable")})
	const want = "build 9\na file is unreadable\nand 3 more failed builds, which --verbose lists"
	if got := withFewFailedBuilds(err).Error(); !strings.HasSuffix(got, want) {
		t.Errorf("the errors are:\n%s\nand should end with:\n%s", got, want)
	}
	if got := withFewFailedBuilds(nil); got != nil {
		t.Errorf("no error has become %v", got)
	}
}
