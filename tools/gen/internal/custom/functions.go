package custom

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/urgo-project/urgo/tools/gen/internal/gofile"
)

// functions are what a template can call besides those of text/template. Each takes the
// value that it works on last, so that it fits a pipeline.
func functions(model map[string]any) template.FuncMap {
	return template.FuncMap{
		"all":      func(key string) ([]any, error) { return all(model, key) },
		"dict":     dict,
		"pick":     pick,
		"fail":     func(cause string) (string, error) { return "", errors.New(cause) },
		"json":     toJSON,
		"lower":    strings.ToLower,
		"upper":    strings.ToUpper,
		"replace":  func(old, replacement, text string) string { return strings.ReplaceAll(text, old, replacement) },
		"sentence": gofile.Sentence,
		"words": func(separator, name string) string {
			return gofile.Words(strings.ReplaceAll(name, ".", separator), separator)
		},
		"wrap": func(prefix, text string) string { return gofile.Wrap(prefix, prefix, text) },
	}
}

// all joins one list of every topic. The results include the implied ones.
func all(model map[string]any, key string) (entries []any, err error) {
	for _, topic := range model["topics"].([]any) {
		list, ok := topic.(map[string]any)[key].([]any)
		if !ok {
			return nil, fmt.Errorf("a topic has no list %q", key)
		}
		entries = append(entries, list...)
	}
	if key == "results" {
		entries = append(entries, model["implied_results"].([]any)...)
	}
	return entries, nil
}

func dict(pairs ...any) (map[string]any, error) {
	table := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		key, ok := pair[0].(string)
		if !ok || len(pair) < 2 {
			return nil, fmt.Errorf("want pairs of a string and a value, not %v", pair)
		}
		table[key] = pair[1]
	}
	return table, nil
}

// pick is the built-in index, but for the error where that would print "<no value>".
func pick(table map[string]any, key string) (any, error) {
	value, ok := table[key]
	if !ok {
		return nil, fmt.Errorf("the table has no entry for %q", key)
	}
	return value, nil
}

func toJSON(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}
