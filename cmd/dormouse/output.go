package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// asJSON writes a message with the API's own field names.
type asJSON struct{ proto.Message }

func (m asJSON) MarshalJSON() ([]byte, error) {
	return protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(m.Message)
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// print gives a call's result: all of it as JSON, or else these lines.
func (r *remote) print(result proto.Message, err error, lines ...string) error {
	if err != nil {
		return err
	} else if r.json {
		return printJSON(asJSON{result})
	}
	var rows [][]string
	for _, line := range lines {
		rows = append(rows, strings.Split(line, "\t"))
	}
	return printTable(rows)
}

// printList gives an array as JSON, or else one line an item. Only a person at a terminal gets the heading.
func printList[T proto.Message](r *remote, items []T, heading []string, row func(T) []string) error {
	if r.json {
		all := make([]asJSON, len(items))
		for i, item := range items {
			all[i] = asJSON{item}
		}
		return printJSON(all)
	}
	var rows [][]string
	if isTerminal(os.Stdout) {
		rows = append(rows, heading)
	}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return printTable(rows)
}

func printTable(rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printable keeps text that a guest chose from driving the user's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
