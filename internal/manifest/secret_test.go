package manifest_test

import (
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/manifest"
)

// Each line that must not be shown has the word "hide", and no other has.
func TestSecretLines(t *testing.T) {
	for name, text := range map[string]string{
		"a Secret":                 "kind: Secret\ndata: # hide\n  key: hide\ntype: Opaque\n---\nkind: ConfigMap\ndata:\n  key: value\n",
		"a value of several lines": "kind: Secret\nstringData: # hide\n  key: | # hide\n    hide\n    hide\n",
		"an item of a List":        "kind: List\nitems:\n- kind: Secret\n  data: {key: hide}\n- kind: Pod\n",
		"a generator":              "secretGenerator:\n- name: a\n  literals: # hide\n  - key=hide\n- name: b\n",
		"a Secret in a patch":      "patches:\n- patch: | # hide\n    kind: Secret # hide\n    data: {key: hide}\nresources: []\n",
		"a broken Secret":          "kind: Secret # hide\ndata: [hide\n---\nkind: Pod\n",
		"a password":               "a: ssh://git@example.com/repo\nb: https://me:hide@example.com\n",
		"Windows line ends":        "\ufeffkind: Secret\r\ndata: {key: hide}\r\ntype: Opaque\r\n",
	} {
		secret := manifest.SecretLines([]byte(text))
		for i, line := range strings.Split(text, "\n") {
			if want := strings.Contains(line, "hide"); secret[i+1] != want {
				t.Errorf("%s: the line %q is taken for secret: %t, want %t", name, line, secret[i+1], want)
			}
		}
	}
}

func TestADocumentIsEncryptedIfItHasTheChecksumOfSOPS(t *testing.T) {
	for text, want := range map[string]bool{
		"replicas: 3\nsops: {mac: 'ENC[AES256_GCM,data:abc]'}": true,
		`{"sops": {"mac": "ENC[AES256_GCM,data:abc]"}}`:        true,
		"sops: {enabled: true}":                                false,
		"# ENC[AES256_GCM,data:abc]\nreplicas: 3":              false,
	} {
		if got := manifest.Parse("a.yaml", []byte(text))[0].IsEncrypted(); got != want {
			t.Errorf("%q: got %t, want %t", text, got, want)
		}
	}
}
