package files_test

import (
	"bytes"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func modeOf(t *testing.T, name string) fs.FileMode { return fixture.Must(os.Lstat(name))(t).Mode() }

func TestAWriteKeepsTheModeAndTheLink(t *testing.T) {
	fixture.InFolder(t, "-- web.yaml --\nold\n-- link --\n-> web.yaml\n")
	fixture.Must(0, os.Chmod("web.yaml", 0o640))(t)
	checkout := checkoutAround(".")
	fixture.WantError(t, checkout.WriteFile("link", []byte("new")), "")
	fixture.WantError(t, checkout.WriteFile("budget.yaml", []byte("new")), "")
	if got := fixture.Text(t, "web.yaml"); got != "new" || modeOf(t, "link")&fs.ModeSymlink == 0 {
		t.Errorf("the file has %q, and the link has become %v", got, modeOf(t, "link"))
	}
	for _, name := range []string{"web.yaml", "budget.yaml"} {
		if got := modeOf(t, name); got != 0o640 {
			t.Errorf("%s has the mode %v, want the one that web.yaml had", name, got)
		}
	}
}

func TestABatchWritesNothingIfAFileWasSavedMeanwhile(t *testing.T) {
	for _, saved := range []string{"b.yaml", "new.yaml"} {
		t.Run(saved, func(t *testing.T) {
			fixture.InFolder(t, "-- a.yaml --\nold\n-- b.yaml --\nold\n")
			names := []string{"a.yaml", "b.yaml", "new.yaml"}
			batch := checkoutAround(".").NewBatch(names)
			for _, name := range names {
				fixture.WantError(t, batch.Stage(name, strings.NewReader("ours")), "")
			}
			fixture.Must(0, os.WriteFile(saved, []byte("the user's"), 0o644))(t)
			fixture.WantError(t, batch.Commit(), saved+" changed while it was being edited")
			batch.Close()
			if fixture.Text(t, "a.yaml") != "old\n" || fixture.Text(t, saved) != "the user's" {
				t.Error("a file was written")
			}
			for _, entry := range fixture.Must(os.ReadDir("."))(t) {
				if strings.HasSuffix(entry.Name(), ".tmp") {
					t.Errorf("%s was left behind", entry.Name())
				}
			}
		})
	}
}

func TestASpoolGivesBackWhatItHoldsOnDiskAndInMemory(t *testing.T) {
	var spool files.Spool
	defer spool.Close()
	large := bytes.Repeat([]byte("0123456789"), 1<<20)
	spool.Append(large)
	fixture.Must(spool.Write([]byte("dropped")))(t)
	spool.Truncate(int64(len(large) - 5))
	spool.Append([]byte("end"))
	var got bytes.Buffer
	fixture.Must(spool.WriteTo(&got))(t)
	if want := slices.Concat(large[:len(large)-5], []byte("end")); !bytes.Equal(got.Bytes(), want) {
		t.Errorf("it gave %d bytes that end in %q", got.Len(), got.Bytes()[got.Len()-10:])
	}
}
