package render

import (
	"regexp"
	"slices"
	"strings"
)

// Unseen is the error for a source that cannot be known offline. It is no fault.
// Builds that have the same Unseen are reported together.
type Unseen struct {
	// Reason says what is lacking, as in "the repository https://example.com/shop.git is not at hand".
	Reason string
	// Remedy is the flag, or the lines of the project file, with which the source can be judged.
	Remedy string
}

func (u Unseen) Error() string { return u.Reason }

// Unreachable is the error for a download that has failed.
// Builds whose downloads from one Source have failed are reported together.
type Unreachable struct {
	// Source is the URL of a repository or of a chart, as --source takes it.
	Source string
	// Complaint is what the program or the server has said.
	Complaint string
}

// noConnection matches Go's and git's accounts of a failure to connect, and captures the cause.
var noConnection = regexp.MustCompile(`(?s)\bdial (?:tcp|udp)\b.*: ([^:]+)$|(Could not resolve host)`)

// NewUnreachable returns the error for a download from a source. Of a failure to connect it keeps only the cause, such
// as "no such host".
func NewUnreachable(source string, err error) Unreachable {
	u := Unreachable{Source: Shown(source), Complaint: err.Error()}
	if match := noConnection.FindStringSubmatch(u.Complaint); match != nil {
		u.Complaint = match[1] + match[2]
	}
	return u
}

func (u Unreachable) Error() string { return u.Complaint + "; " + u.Remedy() }

// Remedy says how to do without the download.
func (u Unreachable) Remedy() string { return MapSource(u.Source) }

// MapSource is the remedy for a repository or a chart that is not at hand.
func MapSource(url string) string { return "if you have a copy, give --source " + Shown(url) + "=DIR" }

// RenderItYourself is the remedy for what only a program of the user's can render.
const RenderItYourself = "give the command that prints what it deploys as --render-with 'COMMAND', or use verify --live"

// AddToProjectFile is the remedy that a key of the project file gives. value is YAML on one line.
func AddToProjectFile(key, value string) string {
	return "add to .topospread.yaml: " + key + ": " + value
}

// AddObject is the remedy for an object that only the cluster has. Each of metadata and fields is YAML on one line,
// without the braces.
func AddObject(kind, metadata, fields string) string {
	return AddToProjectFile("objects", "[{kind: "+kind+", metadata: {"+metadata+"}, "+fields+"}]")
}

// DefineVariable is the remedy for a placeholder such as ${REPLICAS} in the output of a build, which may be nil.
func (b *Build) DefineVariable(text string) string {
	var pairs []string
	for _, link := range b.Chain() {
		for _, name := range link.UnknownVariables {
			if pair := name + ": VALUE"; strings.Contains(text, "${"+name+"}") && !slices.Contains(pairs, pair) {
				pairs = append(pairs, pair)
			}
		}
	}
	if len(pairs) == 0 {
		return "fill in " + text + " first, or give --build and the Flux Kustomization that substitutes it"
	}
	return AddToProjectFile("variables", "{"+strings.Join(pairs, ", ")+"}")
}
