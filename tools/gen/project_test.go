package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	root       = "../.."
	realSpec   = root + "/spec"
	sampleSpec = "testdata/spec"
)

// A project is a temporary folder with a copy of a spec in spec/, and the generator's output beside it.
type project struct {
	*WithT
	dir string
}

func newProject(t *testing.T, spec string) project {
	p := project{NewWithT(t), t.TempDir()}
	p.Expect(os.CopyFS(p.path("spec"), os.DirFS(spec))).To(Succeed())
	return p
}

func (p project) path(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }

func (p project) read(name string) string {
	data, err := os.ReadFile(p.path(name))
	p.Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func (p project) write(name, text string) {
	p.Expect(os.MkdirAll(filepath.Dir(p.path(name)), 0o755)).To(Succeed())
	p.Expect(os.WriteFile(p.path(name), []byte(text), 0o644)).To(Succeed())
}

func (p project) replace(name, old, replacement string) {
	text := p.read(name)
	p.Expect(text).To(ContainSubstring(old))
	p.write(name, strings.Replace(text, old, replacement, 1))
}

// files returns the contents of every file by its name.
func (p project) files() map[string]string {
	files := map[string]string{}
	p.Expect(fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = p.read(name)
		}
		return err
	})).To(Succeed())
	return files
}

// generated returns the files that the generator writes.
func (p project) generated() map[string]string {
	files := p.files()
	for name := range files {
		if !isGenerated(name) {
			delete(files, name)
		}
	}
	return files
}

func isGenerated(name string) bool {
	return strings.Contains(name, "_gen.") || name == "spec/ids.lock"
}

// run runs the generator. In what it printed as errors, paths start at the project.
func (p project) run(args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(append([]string{"--spec", p.path("spec"), "--out", p.dir}, args...), &out, &errs)
	return status, out.String(), filepath.ToSlash(strings.ReplaceAll(errs.String(), p.dir+string(filepath.Separator), ""))
}

// succeeds runs the generator and returns its standard output.
func (p project) succeeds(args ...string) string {
	status, stdout, stderr := p.run(args...)
	p.ExpectWithOffset(1, status).To(BeZero(), stderr)
	p.ExpectWithOffset(1, stderr).To(BeEmpty())
	return stdout
}

// fails runs the generator, which must exit with that status and write nothing, and returns its errors.
func (p project) fails(want int, args ...string) string {
	before := p.files()
	status, stdout, stderr := p.run(args...)
	p.ExpectWithOffset(1, status).To(Equal(want), stderr)
	p.ExpectWithOffset(1, stdout).To(BeEmpty())
	p.ExpectWithOffset(1, p.files()).To(Equal(before))
	return stderr
}

// goCommand runs the go command in a folder and returns what it printed.
func (p project) goCommand(dir string, args ...string) string {
	command := exec.Command("go", args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	p.ExpectWithOffset(1, command.ProcessState.ExitCode()).To(BeZero(), "go %v: %v\n%s", args, err, output)
	return string(output)
}
