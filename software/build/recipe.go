package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A recipe is the header of recipes/NAME/recipe.sh: the assignments above its
// first blank line.
type recipe struct {
	name, dir        string
	version, licence string
	source, sha256   string
	needs            []string // packages to build first
	files            []string // paths under software/ that it reads, besides its own folder
	casts            bool     // its programs call functions through pointers of the wrong type
}

func (r *recipe) prefix() string { return "/opt/dormouse/pkgs/" + r.name + "/" + r.version }

func (r *recipe) parse(text string) error {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" {
			break
		}
		if line[0] == '#' {
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		value = strings.Trim(value, `"'`)
		switch key {
		case "version":
			r.version = value
		case "licence":
			r.licence = value
		case "source":
			r.source = value
		case "sha256":
			r.sha256 = value
		case "needs":
			r.needs = strings.Fields(value)
		case "files":
			r.files = strings.Fields(value)
		case "casts":
			r.casts = value == "yes"
		case "notices": // Read by run-recipe.
		default:
			return fmt.Errorf("unknown header line %q: a blank line must end the header", line)
		}
	}
	if r.version == "" || r.licence == "" {
		return errors.New("the header needs a version and a licence")
	}
	if (r.source == "") != (r.sha256 == "") {
		return errors.New("the header needs source and sha256 together")
	}
	return nil
}

// A cookbook holds every recipe by name.
type cookbook map[string]*recipe

func readCookbook(dir string) (cookbook, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*", "recipe.sh"))
	if err != nil {
		return nil, err
	}
	book := cookbook{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		r := &recipe{dir: filepath.Dir(path), name: filepath.Base(filepath.Dir(path))}
		if err := r.parse(string(text)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		book[r.name] = r
	}
	return book, nil
}

func (c cookbook) names() []string { return slices.Sorted(maps.Keys(c)) }

func (c cookbook) find(name string) (*recipe, error) {
	if r := c[name]; r != nil {
		return r, nil
	}
	return nil, fmt.Errorf("no package %q: there are %s", name, strings.Join(c.names(), ", "))
}

// closure returns the named recipes and all that they need, each after its needs.
func (c cookbook) closure(names ...string) ([]*recipe, error) {
	var order []*recipe
	var visit func(names, path []string) error
	visit = func(names, path []string) error {
		for _, name := range names {
			r, err := c.find(name)
			if err != nil {
				return err
			}
			if slices.Contains(path, name) {
				return fmt.Errorf("%s needs itself, through %s", name, strings.Join(path, ", "))
			}
			if slices.Contains(order, r) {
				continue
			}
			if err := visit(r.needs, append(path, name)); err != nil {
				return err
			}
			order = append(order, r)
		}
		return nil
	}
	err := visit(names, nil)
	return order, err
}
