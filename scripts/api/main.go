// Command api records the exported API in api.txt, and checks that nothing
// recorded there has been removed or changed. Run it at the root of the module:
//
//	go run ./scripts/api      # check
//	go run ./scripts/api -w   # record
//
// It compiles the netlib build, so it needs OpenBLAS.
package main

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const (
	module = "github.com/kernelnet/kernelnet"
	record = "api.txt"
)

func main() {
	log.SetFlags(0)
	write := flag.Bool("w", false, "rewrite "+record)
	flag.Parse()
	current, err := exported()
	if err != nil {
		log.Fatal(err)
	}
	if *write {
		if err := os.WriteFile(record, []byte(strings.Join(current, "\n")+"\n"), 0o644); err != nil {
			log.Fatal(err)
		}
		return
	}
	text, err := os.ReadFile(record)
	if err != nil {
		log.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	if added := without(current, recorded); len(added) > 0 {
		log.Printf("not yet recorded (go run ./scripts/api -w):\n%s", strings.Join(added, "\n"))
	}
	if removed := without(recorded, current); len(removed) > 0 {
		log.Fatalf("removed or changed, which breaks users' programs:\n%s", strings.Join(removed, "\n"))
	}
	fmt.Printf("all %d entries of %s are kept\n", len(recorded), record)
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// exported returns a sorted line for each exported name in the public packages.
func exported() ([]string, error) {
	list := exec.Command("go", "list", "-tags=netlib", "-deps", "-export", "-f={{.ImportPath}}\t{{.Export}}", "./...")
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	compiled := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "\t")
		compiled[path] = file
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(compiled[path])
	})
	var lines []string
	for path, file := range compiled {
		if !strings.HasPrefix(path, module) || strings.Contains(path+"/", "/internal/") || file == "" {
			continue
		}
		pkg, err := loader.Import(path)
		if err != nil {
			return nil, err
		}
		if pkg.Name() != "main" {
			lines = append(lines, describe(pkg)...)
		}
	}
	slices.Sort(lines)
	return lines, nil
}
