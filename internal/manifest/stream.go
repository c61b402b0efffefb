package manifest

import (
	"io"
	"iter"
	"runtime"
)

// A File is an input of [Stream].
type File struct {
	Name string
	Open func() (io.ReadCloser, error)
}

// A Result is what became of one document, or marks the end of a file.
type Result[T any] struct {
	// File is the index of the file.
	File int
	// Doc is nil at the end of a file. Its Root has been let go of.
	Doc   *Document
	Value T
	// Err, at the end of a file, says why it could not be opened or read to its end.
	Err error
}

// batchSize is how many bytes of documents a worker takes at a time.
const batchSize = 32 << 10

type batch[T any] struct {
	results []Result[T]
	size    int
	done    chan struct{}
}

// Stream parses the documents of files and calls work on each, in parallel, and
// yields the results in order. Only a few batches are in memory at a time.
func Stream[T any](files []File, work func(file int, doc *Document) T) iter.Seq[Result[T]] {
	return func(yield func(Result[T]) bool) {
		workers := runtime.GOMAXPROCS(0)
		ordered, jobs, stop := make(chan *batch[T], 2*workers), make(chan *batch[T], 2*workers), make(chan struct{})
		defer close(stop)
		go func() {
			defer close(ordered)
			defer close(jobs)
			for b := range batches[T](files) {
				select {
				case ordered <- b:
					jobs <- b
				case <-stop:
					return
				}
			}
		}()
		for range workers {
			go func() {
				for b := range jobs {
					b.run(files, work)
				}
			}()
		}
		for b := range ordered {
			<-b.done
			for _, result := range b.results {
				if !yield(result) {
					return
				}
			}
		}
	}
}

func (b *batch[T]) run(files []File, work func(int, *Document) T) {
	defer close(b.done)
	for i := range b.results {
		if r := &b.results[i]; r.Doc != nil {
			r.Doc.Parse(files[r.File].Name)
			r.Value = work(r.File, r.Doc)
			r.Doc.Root = nil
		}
	}
}

func batches[T any](files []File) iter.Seq[*batch[T]] {
	return func(yield func(*batch[T]) bool) {
		b := &batch[T]{done: make(chan struct{})}
		for i, file := range files {
			for doc, err := range file.documents {
				b.results = append(b.results, Result[T]{File: i, Doc: doc, Err: err})
				if doc != nil {
					b.size += len(doc.Text)
				}
				if b.size >= batchSize {
					if !yield(b) {
						return
					}
					b = &batch[T]{done: make(chan struct{})}
				}
			}
		}
		yield(b)
	}
}

// documents yields the file's documents, and then nil with the error if there was one.
func (f File) documents(yield func(*Document, error) bool) {
	r, err := f.Open()
	if err != nil {
		yield(nil, err)
		return
	}
	defer r.Close()
	for doc, err := range Split(r) {
		if !yield(doc, err) || err != nil {
			return
		}
	}
	yield(nil, nil)
}
