package report_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

var tags = regexp.MustCompile(`(<[^>]*>|\s)+`)

// sectionOf returns the words of one section of a page.
func sectionOf(page, id string) string {
	_, rest, _ := strings.Cut(page, `<section id="`+id+`">`)
	section, _, _ := strings.Cut(rest, "</section>")
	return tags.ReplaceAllString(section, " ")
}

// lostOn returns a failure whose story has one pod, which is lost with its node.
func lostOn(check verify.Check, node string) verify.Outcome {
	o := fails(check, diag.Error, "not-spread")
	o.Story = []string{"It is deployed.", "Node " + node + " fails."}
	idle := sim.SceneNode{Zone: "zone-b", Others: 20}
	o.Scenes = []sim.Scene{
		{Nodes: []sim.SceneNode{{Name: node, Zone: "zone-a", Ready: 1}, idle}},
		{Nodes: []sim.SceneNode{{Name: node, Zone: "zone-a", IsDown: true, Lost: 1}, idle}, Pending: 1},
	}
	return o
}

func TestAlikeWorkloadsShareAStoryWhosePicturesAreAlsoInWords(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	for name, node := range map[string]string{"cart": "a1", "web": "a1", "db": "ip-10-0-1-5.eu-west-1.compute.internal"} {
		add(r, "", name, lostOn(verify.SurvivesNode, node))
	}
	page, _ := printed(t, r, "html", false)
	expectText(t, page, `id="s2"`, `!id="s3"`, `aria-label="zone-a: 1 lost on a1; zone-b: no pod; 1 Pending"`, "20 other nodes", "!my apps")
	expectText(t, page, "zone-a <b class=\"bad\">down</b>", "Pending, without a node", "<small>ip-10-0-1-5</small>")
	page, _ = printed(t, r, "html", true)
	expectText(t, page, "topospread simulate &#39;my apps&#39;")
}

func TestThePageOf5000WorkloadsStaysUnder5MBThoughNoStoriesAreAlike(t *testing.T) {
	r := &report.Report{Command: report.Verify}
	for i := range 5000 {
		node := fmt.Sprintf("ip-10-0-%d.eu-west-1.compute.internal", i)
		add(r, "", fmt.Sprint("a-service-with-a-long-name-", i), holds(verify.Schedules), lostOn(verify.Drains, node),
			lostOn(verify.SurvivesUpgrade, node), lostOn(verify.SurvivesNode, node), lostOn(verify.SurvivesZone, node))
	}
	page, _ := printed(t, r, "html", false)
	t.Logf("%d bytes", len(page))
	if rows := strings.Count(page, "<th scope=row>"); rows != 5000 || len(page) >= 5_000_000 {
		t.Errorf("the page has %d rows and %d bytes", rows, len(page))
	}
	if !strings.Contains(page, "no room for more stories") {
		t.Error("the page does not say that it leaves stories out")
	}
}

func TestALossImpairsWhatDependsOnItInTheSameCluster(t *testing.T) {
	r := &report.Report{Command: report.Verify, Scopes: []report.ScopeResult{
		{Scope: report.Scope{Cluster: "eu"}, ZoneLosses: []verify.ZoneLoss{
			{Zone: "zone-a", LostPods: 3, DownWorkloads: []string{"Deployment/default/db"}}, {Zone: "zone-b", LostPods: 2, WithoutRoom: 1},
		}},
		{Scope: report.Scope{Cluster: "us"}},
	}}
	for cluster, ofDatabase := range map[string]verify.Outcome{"eu": lostOn(verify.SurvivesZone, "a1"), "us": holds(verify.SurvivesZone)} {
		add(r, cluster, "db", ofDatabase)
		r.Workloads[len(r.Workloads)-1].DependsOn = []string{"Deployment/default/web"} // a circle
		add(r, cluster, "api", holds(verify.SurvivesZone))
		r.Workloads[len(r.Workloads)-1].DependsOn = []string{"Deployment/default/db"}
		add(r, cluster, "web", holds(verify.SurvivesZone))
		r.Workloads[len(r.Workloads)-1].DependsOn = []string{"Deployment/default/api"}
	}
	page, _ := printed(t, r, "html", false)
	expectText(t, sectionOf(page, "losses"),
		"Any one zone is lost 1 down 2 impaired by that 3 up db in eu impairs api, web",
		"Zone zone-a is lost It takes 3 pods. 1 down 2 impaired by that db impairs api, web",
		"Zone zone-b is lost It takes 2 pods. The other zones lack room for 1 pod. 3 up")
	expectText(t, sectionOf(page, "clusters"),
		"a lost zone 2 of 3 3 of 3", "differ eu us db Deployment FAILS survives zone ✓ survives zone", "!api")
}

func TestAnUnknownVerdictIsNeverDrawnAsUp(t *testing.T) {
	page, _ := printed(t, verifyReport(), "html", false)
	expectText(t, sectionOf(page, "losses"), "1 not known", "!1 up")
}

func TestAWorkloadThatKeepsAPodIsNotDrawnAsUpIfThatMayBeTooFew(t *testing.T) {
	r := &report.Report{Command: report.Verify, Scopes: []report.ScopeResult{{ZoneLosses: []verify.ZoneLoss{{Zone: "zone-a"}}}}}
	add(r, "", "quorum", lostOn(verify.SurvivesZone, "a1"))
	add(r, "", "pending", fails(verify.Schedules, diag.Error, "no-node"), lostOn(verify.SurvivesZone, "a1"))
	add(r, "", "web", lostOn(verify.SurvivesZone, "a1"))
	r.Workloads[0].MinAvailable = "majority"
	page, _ := printed(t, r, "html", false)
	expectText(t, sectionOf(page, "losses"), "It takes 0 pods. 2 not known 1 up")
}

func TestTheChangesComeFirstOnThePage(t *testing.T) {
	page, _ := printed(t, gateReport(), "html", false)
	if first := regexp.MustCompile(`<section id="[^"]*"`).FindString(page); first != `<section id="changes"` {
		t.Errorf("the page begins with %s", first)
	}
	expectText(t, sectionOf(page, "changes"), "worse Deployment/web drains: from guaranteed to an error", "web.yaml:6", "better Deployment/db")
}

func TestEveryTextOfAUserIsEscapedOnThePage(t *testing.T) {
	const awkward = "<x-y a='\"&\u202e>"
	r := gateReport()
	r.Base, r.Err, r.Remarks, r.Premises = awkward, errors.New(awkward), []string{awkward}, []string{awkward}
	r.Scopes = append(r.Scopes, report.ScopeResult{Scope: report.Scope{Cluster: awkward}, ZoneLosses: []verify.ZoneLoss{{Zone: awkward}}})
	r.Changes[1].Differences[0].After = awkward
	r.Accepted = []report.Accepted{{Message: awkward, File: awkward}}
	r.Caveats, r.OldFailures, r.SuggestArgs = []string{awkward}, []string{awkward}, []string{awkward}
	add(r, awkward, awkward, lostOn(verify.SurvivesZone, awkward))
	r.Workloads[2].DependsOn, r.Workloads[2].Assumed = []string{"Deployment/default/" + awkward}, []string{awkward}
	page, _ := printed(t, r, "html", true)
	expectText(t, page, "&lt;x-y a=", "This answer is incomplete", "!<x-y", "!\u202e", "!ZgotmplZ")
}

func TestThePageOpensAsTheTextDoes(t *testing.T) {
	r := verifyReport()
	r.Account.NotJudged = []report.Omissions{{
		Count: 1, Description: "release", Next: "say what it needs", Items: []report.Omission{{File: "app.yaml", Remedy: "give --source"}},
	}}
	text, _ := printed(t, r, "text", false)
	page, _ := printed(t, r, "html", false)
	sentence, _, _ := strings.Cut(text, "\n")
	expectText(t, page, "<h1>"+sentence+"</h1>", "Events were limited.")
	for i, a := range r.Actions() {
		expectText(t, sectionOf(page, "actions"), fmt.Sprint(i+1, " ", phrase.Sentence(a.Sentence)), r.CureOf(a).Words)
	}
	expectText(t, sectionOf(page, "actions"), "topospread suggest -w")
	expectText(t, sectionOf(page, "not-judged"), "it depends on a volume", "app.yaml; give --source")
}
