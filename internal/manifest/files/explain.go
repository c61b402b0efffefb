// Package files is the only way to the files of a checkout. It keeps reading and writing inside the checkout,
// replaces files safely, and holds output back until it is known to be wanted.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Explain words err, which may be nil, as "cannot verb name: cause", without the system call or a temporary name.
func Explain(verb, name string, err error) error {
	var pathErr *fs.PathError
	var linkErr *os.LinkError
	switch {
	case err == nil:
		return nil
	case IsOutside(err):
		return err
	case errors.As(err, &pathErr):
		err = pathErr.Err
	case errors.As(err, &linkErr):
		err = linkErr.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, name, err)
}
