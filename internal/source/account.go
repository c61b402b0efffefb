package source

import (
	"cmp"
	"crypto/sha256"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/spread/diag"
)

// An Account says what a run has judged, and what it has not.
type Account struct {
	// Lists counts the lists of constraints, and the scheduler configurations, outside workloads.
	Files, Workloads, Lists int
	// Charts and Releases count those that could have been built, and were not.
	Charts, Releases int
	Omissions        []Omission

	// referable holds the Kind/namespace/name of each workload that was read, and that a Rollout could refer to.
	referable []string
}

// An Omission is a file or an object that was passed over.
type Omission struct {
	Cause *Cause `json:"-"`
	File  string `json:"file"`
	// Line and Object are unset for a whole file.
	Line   int    `json:"line,omitempty"`
	Object string `json:"object,omitempty"`
	// Detail says which part of the object is meant, if not all of it.
	Detail string `json:"detail,omitempty"`
	// Remedy, if set, says how to have this one judged. Omissions with the same Detail and Remedy are told together.
	Remedy string `json:"remedy,omitempty"`

	// Build is set for a build that has no output.
	Build *render.Build `json:"-"`
	// Digest is that of the object's content, by which two revisions tell whether it was edited.
	Digest [sha256.Size]byte `json:"-"`

	// workloadRef is the workload whose template a Rollout uses. If that was read, so was the Rollout.
	workloadRef string
}

// A Cause is a reason for passing over something.
type Cause struct {
	// ID is stable; the wording is not.
	ID string
	// One and Many say what was passed over, after a count. Next says how to have it judged,
	// and is empty for what needs no judging.
	One, Many, Next string
}

const renderIt = "render it first; --build does so for charts and kustomizations"

// The causes.
var (
	Unreadable = &Cause{
		"unreadable", "file that cannot be read", "files that cannot be read",
		"repair it, or leave it out with --exclude",
	}

	TemplateWithConstraints = &Cause{
		"template-with-constraints", "template with constraints", "templates with constraints", renderIt,
	}
	Template      = &Cause{"template", "other template", "other templates", renderIt}
	Kustomization = &Cause{
		"kustomization", "kustomization, read only in pieces", "kustomizations, read only in pieces", renderIt,
	}
	Program = &Cause{
		"program", "file of helmfile, Tanka, cdk8s or Timoni", "files of helmfile, Tanka, cdk8s or Timoni",
		"such a file can run any program, so only you can have it rendered",
	}
	Patch        = &Cause{"patch", "patch or part of a workload", "patches or parts of workloads", renderIt}
	Placeholders = &Cause{
		"placeholder", "workload whose pods are not known", "workloads whose pods are not known",
		"fill in its placeholders first",
	}

	BuildFailed = &Cause{
		"build-failed", "build that failed", "builds that failed", "repair it, or leave it out with --exclude",
	}
	Unreachable = &Cause{
		"unreachable-source", "build whose source cannot be downloaded", "builds whose sources cannot be downloaded",
		"see to the network or the login, or map each source to a folder",
	}
	Unseen = &Cause{
		"unseen-source", "release whose source is not at hand", "releases whose sources are not at hand",
		"settle each as follows, or judge its pods with verify --live",
	}
	Interrupted = &Cause{
		"interrupted", "build or workload that an interrupt has cut off",
		"builds or workloads that an interrupt has cut off", "run the command again",
	}
	ChartDefaults = &Cause{
		"chart-defaults", "chart that is not deployed with its default values",
		"charts that are not deployed with their default values", "judge what is deployed, as follows",
	}
	UnusedValues = &Cause{
		"unused-values", "values file beside a chart that was judged by its defaults",
		"values files beside charts that were judged by their defaults", "name the values that are deployed",
	}
	Skipped = &Cause{
		"skipped", "workload that Argo CD or Flux is told to skip", "workloads that Argo CD or Flux is told to skip",
		"if something else applies it, name its file without --build",
	}
	Unlisted = &Cause{
		"unlisted", "budget or autoscaler that the build of its folder leaves out",
		"budgets or autoscalers that the builds of their folders leave out", "add it to the build, or name its file",
	}
	Release = &Cause{
		"release", "release or application", "releases or applications",
		"--build follows those of Flux and Argo CD that are in files; for others, pipe in what they deploy",
	}
	ObjectTemplate = &Cause{
		"openshift-template", "OpenShift Template", "OpenShift Templates", "pipe in the output of oc process",
	}
	OperatorResource = &Cause{
		"operator-resource", "resource whose pods an operator makes", "resources whose pods an operator makes",
		"verify --live judges its pods in the cluster, or add an adapter for its kind to the input",
	}
	OperatorField = &Cause{
		"operator-field",
		"part of an operator's resource that is not known here",
		"parts of operators' resources that are not known here",
		"verify says what would settle it",
	}
	AdaptedResource = &Cause{
		"adapted-resource", "operator's resource", "operators' resources",
		"suggest --write gives it constraints, and apply --path writes a list of your own",
	}
	ApplicationPart = &Cause{
		"application-part",
		"part of an Application that is not known here", "parts of Applications that are not known here",
		"for a type, add its definition to the input or pipe in the output of vela dry-run -f FILE",
	}
	Variant = &Cause{
		"application-variant",
		"object that a later workflow step replaces",
		"objects that later workflow steps replace",
		"pipe in that part of the output of vela dry-run -f FILE",
	}
	TerraformResource = &Cause{
		"terraform-resource", "Terraform resource that holds manifests", "Terraform resources that hold manifests",
		"pipe in the manifests that it deploys",
	}

	NotEditable = &Cause{
		"not-editable", "Application or Terraform file", "Applications or Terraform files",
		"make the change there by hand",
	}
	DaemonSet  = &Cause{"daemonset", "DaemonSet", "DaemonSets", "use --kind DaemonSet"}
	Hook       = &Cause{"helm-hook", "Helm hook", "Helm hooks", "name it with --kind or --name"}
	Unlabelled = &Cause{
		"unlabelled", "Job or Pod without labels", "Jobs or Pods without labels",
		"label the pods, or write a labelSelector in the parameters",
	}

	Forbidden = &Cause{
		"forbidden", "kind of object that kubectl may not list", "kinds of object that kubectl may not list",
		"grant the permissions that the manual lists for --live",
	}

	LinkedFolder = &Cause{
		"linked-folder", "link to a folder outside the checkout", "links to folders outside the checkout",
		"give --allow for a folder that you trust",
	}
	Excluded  = &Cause{"excluded", "excluded file or folder", "excluded files or folders", ""}
	Transient = &Cause{"helm-test", "Helm test or delete hook", "Helm tests or delete hooks", ""}
	OtherFile = &Cause{"other-file", "file that holds something else", "files that hold something else", ""}
)

// Causes lists them all, the most pressing first.
var Causes = []*Cause{
	Interrupted, Unreachable, Unreadable, BuildFailed, Forbidden, Unseen, ChartDefaults, UnusedValues, Skipped,
	Program,
	TemplateWithConstraints, Template, Kustomization, Patch, Placeholders,
	Unlisted, Release, ObjectTemplate, OperatorResource, OperatorField, AdaptedResource, ApplicationPart, Variant,
	TerraformResource, NotEditable, DaemonSet, Hook, Unlabelled, LinkedFolder, Excluded, Transient, OtherFile,
}

// PassOver records that an object was not judged.
func (a *Account) PassOver(cause *Cause, site manifest.Site) {
	file, at := site.Place("", false)
	a.Omissions = append(a.Omissions, Omission{
		Cause: cause, File: file, Line: at.Line, Object: site.String(),
		Digest: sha256.Sum256(site.Node.AppendJSON(nil)),
	})
}

// PassOverRead records that a workload was read, but not judged after all.
func (a *Account) PassOverRead(cause *Cause, o Object) {
	at := o.Address.Diagnostic(diag.Note, "", "", false, "")
	a.Workloads--
	a.Omissions = append(a.Omissions, Omission{Cause: cause, File: at.File, Line: at.Line, Object: at.Object})
}

// PassOverFile records that a file was not judged.
func (a *Account) PassOverFile(cause *Cause, file string) {
	a.Omissions = append(a.Omissions, Omission{Cause: cause, File: file})
}

func (a *Account) add(other Account) {
	a.Files += other.Files
	a.Workloads += other.Workloads
	a.Lists += other.Lists
	a.Releases += other.Releases
	a.Omissions = append(a.Omissions, other.Omissions...)
	a.referable = append(a.referable, other.referable...)
}

// Of returns the omissions with a cause, each once.
func (a *Account) Of(cause *Cause) (found []Omission) {
	seen := map[Omission]bool{}
	for _, o := range a.Omissions {
		place := o
		place.Build, place.Digest = nil, [sha256.Size]byte{}
		if o.Cause == cause && !seen[place] && !a.hasFollowed(o) {
			seen[place] = true
			found = append(found, o)
		}
	}
	return found
}

// HidingPods returns what was passed over that could hold or make pods, and that nobody asked to leave out.
func (a *Account) HidingPods() []Omission {
	return slices.DeleteFunc(slices.Clone(a.Omissions), func(o Omission) bool {
		return o.Cause.Next == "" || a.hasFollowed(o)
	})
}

func (a *Account) hasFollowed(o Omission) bool {
	return o.workloadRef != "" && slices.Contains(a.referable, o.workloadRef)
}

// enter records an object that makes pods in a way that is not known here, or that a Rollout may refer to.
func (a *Account) enter(o Item) {
	inNamespace := func(name string) string { return cmp.Or(o.Namespace(), metav1.NamespaceDefault) + "/" + name }
	if o.Workload == workload.Deployment || o.Workload == workload.ReplicaSet || o.Workload == workload.PodTemplate {
		a.referable = append(a.referable, o.Kind+"/"+inNamespace(o.Name()))
	}
	referred := o.Node.Get("spec", "workloadRef", "name").Scalar()
	if o.Kind == workload.RolloutKind && o.Workload == nil && referred != "" {
		kind := cmp.Or(o.Node.Get("spec", "workloadRef", "kind").Scalar(), workload.Deployment.Name)
		a.PassOver(OperatorResource, o.Site)
		a.Omissions[len(a.Omissions)-1].workloadRef = kind + "/" + inNamespace(referred)
	} else if cause := unknownPods(o); cause != nil {
		a.PassOver(cause, o.Site)
	}
}
