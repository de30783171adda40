//go:build interop

package policy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// shell runs a script in an empty folder, with $ROOT set to the checkout.
func shell(t *testing.T, script string) string {
	t.Helper()
	g := NewWithT(t)
	checkout, err := filepath.Abs(root)
	g.Expect(err).NotTo(HaveOccurred())
	var stderr strings.Builder
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), append(os.Environ(), "ROOT="+checkout), &stderr
	output, err := cmd.Output()
	g.Expect(err).NotTo(HaveOccurred(), "%s, %+v", output, &stderr)
	return string(output)
}

func TestInteropArchiveRunsElsewhere(t *testing.T) {
	g := NewWithT(t)
	output := shell(t, `
		make -C "$ROOT" dist >&2
		cp "$ROOT"/build/SHA256SUMS "$ROOT"/build/urgo_*.tar.gz .
		sha256sum -c SHA256SUMS
		tar xzf urgo_*_"$(go env GOARCH)".tar.gz
		urgo_*/urgo p2p --adapter null`)
	g.Expect(strings.Count(output, ": OK")).To(Equal(2))
	g.Expect(output).To(ContainSubstring("moved the right bytes"))
}

// This follows docs/runtime.md, with the committed state of the checkout as the git URL.
func TestInteropImportFromGit(t *testing.T) {
	output := shell(t, `
		git init -q --bare -b main urgo.git
		git -C "$ROOT" push -q "$PWD/urgo.git" HEAD:refs/heads/main
		export GIT_CONFIG_GLOBAL="$PWD/gitconfig" GOPRIVATE=github.com/urgo-project
		export GOPROXY="file://$(go env GOMODCACHE)/cache/download" GOMODCACHE="$PWD/cache" GOFLAGS=-modcacherw GOSUMDB=off
		git config --global url."file://$PWD/urgo.git".insteadOf https://github.com/urgo-project/urgo
		mkdir user && cd user
		go mod init example.com/user
		cat > main.go <<-END
		package main
		import ("fmt"; "github.com/urgo-project/urgo/adapters/null"; "github.com/urgo-project/urgo/ur")
		func main() { rt, err := ur.Open(null.New(null.Devices(2))); fmt.Println(rt.Devices(), err) }
		END
		go get github.com/urgo-project/urgo@main
		CGO_ENABLED=0 go run -mod=mod .`)
	NewWithT(t).Expect(output).To(Equal("[null:0 null:1] <nil>\n"))
}
