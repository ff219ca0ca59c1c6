package image_test

import (
	"strings"
	"testing"

	"dormouse/vm/vmtest"
)

func TestAProgramBehindAScriptIsACommand(t *testing.T) {
	for _, pkg := range vmtest.Image(t).Packages {
		for _, command := range pkg.Commands {
			if strings.HasSuffix(command.Path(), "/libexec/fd") {
				return
			}
		}
	}
	t.Error("fd's program is not among the commands, so it would not be warmed")
}
